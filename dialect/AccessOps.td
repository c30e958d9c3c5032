#ifndef TILE_ACCESS_OPS_TD
#define TILE_ACCESS_OPS_TD

include "dialect/Base.td"

def Tile_AccessOpInterface : OpInterface<"AccessOp"> {
  let cppNamespace = "::tile";
  let description = [{
    An op that indexes a tensor or a tile. Each axis of the source has one index:

    | form | meaning |
    |---|---|
    | `%i` | a position |
    | `%i to %limit along 1` | a span: `%i` plus the coordinate along that axis of the tile |
    | `%g : tensor<8x1xi64>` | a gather or scatter; it broadcasts to the tile |

    An element takes part if all its indices are inside the source and below their spans' limits,
    and its `mask`, which broadcasts, is true.
  }];
  let methods = [
    InterfaceMethod<"What is indexed.", "::mlir::Value", "getIndexed", (ins),
                    [{ return $_op.getSource(); }]>,
    InterfaceMethod<"", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"One for each span.", "::mlir::OperandRange", "getLimits">,
    InterfaceMethod<"For each index, its span's tile axis, or -1.", "::llvm::ArrayRef<int64_t>",
                    "getAlong">,
    InterfaceMethod<"May be null.", "::mlir::Value", "getMask">,
    InterfaceMethod<"The type of the elements accessed, taken together.", "::mlir::Type",
                    "getTileType">,
  ];
  let extraSharedClassDeclaration = [{
    ::llvm::SmallVector<::tile::AxisIndex> getAxisIndices() {
      return ::tile::zipIndices($_op.getIndices(), $_op.getLimits(), $_op.getAlong());
    }
  }];
}

defvar indexArguments = (ins Variadic<Tile_Value>:$indices, Variadic<I64>:$limits,
                             DenseI64ArrayAttr:$along, Optional<Tile_Value>:$mask);
defvar indexFormat = "`` custom<Indices>($indices, type($indices), $limits, $along) ";
defvar maskFormat = " (`mask` `(` $mask^ `:` type($mask) `)`)? ";

class Tile_AccessOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [AttrSizedOperandSegments, Tile_AccessOpInterface]> {
  let hasVerifier = 1;
}

class Tile_ReadOp<string mnemonic, dag source, list<Trait> traits = []>
    : Tile_AccessOp<mnemonic, traits> {
  let arguments = !con(source, indexArguments, (ins Optional<Tile_Value>:$pad));
  let results = (outs Tile_Value:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$source,
                                 "::llvm::ArrayRef<::tile::AxisIndex>":$indices,
                                 CArg<"::mlir::Value", "{}">:$mask,
                                 CArg<"::mlir::Value", "{}">:$pad), [{
    ::tile::IndexOperands parts(indices);
    build($_builder, $_state, type, source, parts.indices, parts.limits, parts.along, mask, pad);
  }]>];
  let assemblyFormat = !strconcat("$source", indexFormat, maskFormat, [{
    (`pad` `(` $pad^ `:` type($pad) `)`)? attr-dict `:` type($source) `->` type($result)
  }]);
  let extraClassDeclaration = [{ ::mlir::Type getTileType() { return getType(); } }];
}

def Tile_LoadOp : Tile_ReadOp<"load", (ins Arg<Tile_MemoryType, "", [MemRead]>:$source)> {
  let summary = "reads a tile from a tensor";
  let description = [{
    An element that takes no part is `pad`, which broadcasts, or zero.

    ```mlir
    %t = tile.load %a[%row to %m along 0, %k0 to %k along 1] : <2, bf16> -> tensor<128x64xbf16>
    ```
  }];
}

def Tile_ExtractOp : Tile_ReadOp<"extract", (ins Tile_Tile:$source), [Pure]> {
  let summary = "reads a tile from a tile";
  let description = [{
    As `tile.load`.

    ```mlir
    %row = tile.extract %t[%i, %zero to %n along 0] : tensor<8x64xf32> -> tensor<64xf32>
    ```
  }];
}

def Tile_StoreOp : Tile_AccessOp<"store"> {
  let summary = "writes a tile to a tensor";
  let description = [{
    Where two elements have the same indices, one of them wins.

    ```mlir
    tile.store %y[%r, %zero to %n along 0], %v : <2, f32>, tensor<64xf32>
    ```
  }];
  let arguments = !con((ins Arg<Tile_MemoryType, "", [MemWrite]>:$source), indexArguments,
                       (ins Tile_Value:$value));
  let builders = [OpBuilder<(ins "::mlir::Value":$source,
                                 "::llvm::ArrayRef<::tile::AxisIndex>":$indices,
                                 "::mlir::Value":$value, CArg<"::mlir::Value", "{}">:$mask), [{
    ::tile::IndexOperands parts(indices);
    build($_builder, $_state, source, parts.indices, parts.limits, parts.along, mask, value);
  }]>];
  let assemblyFormat = !strconcat("$source", indexFormat, "`,` $value", maskFormat,
                                  "attr-dict `:` type($source) `,` type($value)");
  let extraClassDeclaration = [{ ::mlir::Type getTileType() { return getValue().getType(); } }];
}

def Tile_CopyInOp : Tile_AccessOp<"copy_in", [HasParent<"RingFillOp">]> {
  let summary = "a load whose destination is shared memory";
  let description = [{
    Elements that take no part are zero. The ring says what moves the data. With `multicast`, the
    other block of the cluster makes the same copy, so each fetches half of it for both.

    ```mlir
    tile.copy_in %a[%row to %m along 0, %k0 to %k along 1], %slot
        : <2, bf16>, tensor<128x64xbf16>, <128 x 64, bf16, inner 1, swizzle 128>
    ```
  }];
  let arguments = !con((ins Tile_MemoryType:$source), indexArguments,
                       (ins Tile_SharedType:$buffer, TypeAttr:$tile_type, UnitAttr:$multicast));
  let assemblyFormat = !strconcat("$source", indexFormat, "`,` $buffer", maskFormat,
                                  "attr-dict `:` type($source) `,` $tile_type `,` type($buffer)");
}

def Tile_CopyOutOp : Tile_AccessOp<"copy_out"> {
  let summary = "a store by the copy engine";
  let description = [{
    Each warp passes its part of an accumulator-shaped tile through buffers of its own, a panel at a
    time. It completes by the end of the kernel, in no order with other accesses.

    ```mlir
    tile.copy_out %c[%row to %m along 0, %column to %n along 1], %v
        : <2, bf16>, tensor<128x256xbf16, #layout>
    ```
  }];
  let arguments = !con((ins Tile_MemoryType:$source), indexArguments, (ins Tile_Tile:$value));
  let assemblyFormat = !strconcat("$source", indexFormat, "`,` $value", maskFormat,
                                  "attr-dict `:` type($source) `,` type($value)");
  let extraClassDeclaration = [{ ::mlir::Type getTileType() { return getValue().getType(); } }];
}

def Tile_PrefetchOp : Tile_AccessOp<"prefetch"> {
  let summary = "starts to bring a tile into the L2 cache";
  let description = [{
    It changes no value.

    ```mlir
    tile.prefetch %x[%later, %zero to %n along 0] : <2, bf16>, tensor<4096xbf16>
    ```
  }];
  let arguments = !con((ins Tile_MemoryType:$source), indexArguments, (ins TypeAttr:$tile_type));
  let assemblyFormat = !strconcat("$source", indexFormat, maskFormat,
                                  "attr-dict `:` type($source) `,` $tile_type");
}

def Tile_MisalignmentOp : Tile_Op<"misalignment", [Pure]> {
  let summary = "by how many elements a position of a tensor lies past a multiple of 16 bytes";
  let description = [{
    ```mlir
    %elements = tile.misalignment %x[%r, %zero] : <2, bf16>
    ```
  }];
  let arguments = (ins Tile_MemoryType:$source, Variadic<I64>:$position);
  let results = (outs I64:$result);
  let assemblyFormat = "$source `[` $position `]` attr-dict `:` type($source)";
}

def Tile_AtomicKind : I32EnumAttr<"AtomicKind", "atomic operation", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">, I32EnumAttrCase<"And", 3, "and">,
  I32EnumAttrCase<"Or", 4, "or">, I32EnumAttrCase<"Xor", 5, "xor">,
  I32EnumAttrCase<"Swap", 6, "swap">, I32EnumAttrCase<"Cas", 7, "cas">]> {
  let cppNamespace = "::tile";
}

def Tile_AtomicOp : Tile_AccessOp<"atomic"> {
  let summary = "updates elements of a tensor atomically";
  let description = [{
    Relaxed, at device scope; every duplicate index applies. The result is the old value, or zero
    where the element takes no part. `cas` writes where the old value has the bits of `expected`,
    which broadcasts.

    ```mlir
    %old = tile.atomic add %h[%bins : tensor<64xi64>], %ones
        : <1, i32>, tensor<64xi32> -> tensor<64xi32>
    ```
  }];
  let arguments = !con((ins Tile_AtomicKind:$kind,
                            Arg<Tile_MemoryType, "", [MemRead, MemWrite]>:$source),
                       indexArguments, (ins Tile_Value:$value, Optional<Tile_Value>:$expected));
  let results = (outs Tile_Value:$result);
  let builders = [OpBuilder<(ins "::tile::AtomicKind":$kind, "::mlir::Value":$source,
                                 "::llvm::ArrayRef<::tile::AxisIndex>":$indices,
                                 "::mlir::Value":$value, CArg<"::mlir::Value", "{}">:$mask,
                                 CArg<"::mlir::Value", "{}">:$expected), [{
    ::tile::IndexOperands parts(indices);
    build($_builder, $_state, value.getType(), kind, source, parts.indices, parts.limits,
          parts.along, mask, value, expected);
  }]>];
  let assemblyFormat = !strconcat("$kind $source", indexFormat, "`,` $value", maskFormat, [{
    (`expected` `(` $expected^ `:` type($expected) `)`)? attr-dict
    `:` type($source) `,` type($value) `->` type($result)
  }]);
  let extraClassDeclaration = [{ ::mlir::Type getTileType() { return getType(); } }];
}

#endif
