#ifndef TILE_COMPUTE_OPS_TD
#define TILE_COMPUTE_OPS_TD

include "dialect/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Tile_ConstantOp : Tile_Op<"constant",
                              [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "a scalar constant";
  let description = [{
    ```mlir
    %half = tile.constant 0.5 : f32
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Tile_Scalar:$result);
  let builders = [OpBuilder<(ins "::tile::Scalar":$value)>];
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "the integers from 0, along one axis";
  let description = [{
    ```mlir
    %i = tile.iota : tensor<64xi64>
    ```
  }];
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_BelowOp : Tile_Op<"below", [Pure]> {
  let summary = "a mask that is linear in the coordinates";
  let description = [{
    True where the coordinates, each times its weight, add up to less than `bound`. It stands for
    comparisons of index tiles, and costs one comparison with a constant for each element. With
    `just`, they must add up to exactly one less.

    ```mlir
    %causal = tile.below [-1, 1], %bound : tensor<128x128xi1>
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$weights, I64:$bound, UnitAttr:$just);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "(`just` $just^)? $weights `,` $bound attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    /// The least and the greatest sum over the tile.
    std::pair<int64_t, int64_t> getSumRange();
    /// A bound beyond these gives the same mask as they do.
    std::pair<int64_t, int64_t> getBoundRange() {
      return {getSumRange().first, getSumRange().second + 2};
    }
  }];
  let hasVerifier = 1;
}

def Tile_FnAttr : Attr<CPred<"::llvm::isa<::mlir::IntegerAttr>($_self)">, "element-wise function"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::tile::Fn";
  let convertFromStorage = "static_cast<::tile::Fn>($_self.getInt())";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int>($0))";
}

def Tile_MapOp : Tile_Op<"map", [Pure]> {
  let summary = "applies a function element by element";
  let description = [{
    `protocol/Fn.h` lists the functions and defines their values. The operands broadcast, and the
    result has the largest extent of each axis. With `fast`, an f32 `div`, `exp`, `exp2`, `log`,
    `log2`, `sqrt`, `rsqrt` or `tanh` may use the hardware's approximation, and a float `mul` may
    fuse with the sum that uses it.

    ```mlir
    %d = tile.map sub(%v, %top) : (tensor<8x64xf32>, tensor<8x1xf32>) -> tensor<8x64xf32>
    %e = tile.map exp(%d) fast : (tensor<8x64xf32>) -> tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Tile_FnAttr:$fn, Variadic<Tile_Value>:$inputs, UnitAttr:$fast);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    custom<Fn>($fn) `(` $inputs `)` (`fast` $fast^)? attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ExternOp : Tile_Op<"extern", [Pure]> {
  let summary = "applies a CUDA C++ function element by element";
  let description = [{
    `source` is the defining file's index among the module's sources. The operands broadcast.

    ```mlir
    %y = tile.extern "bessel" from 1 (%x) : (tensor<64xf32>) -> tensor<64xf32>
    ```
  }];
  let arguments = (ins StrAttr:$callee, I64Attr:$source, Variadic<Tile_Value>:$inputs);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $callee `from` $source ` ` `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

def Tile_MmaOp : Tile_Op<"mma", [Pure]> {
  let summary = "a matrix product, added to an accumulator";
  let description = [{
    `[M, K]` times `[K, N]`. The operands have one type, except that e4m3 may meet e5m2. Sums are
    in f32; in i32 for 8-bit integers; in f64 for f64. With `fast`, fp8 sums may stay in the tensor
    core's reduced precision throughout.

    ```mlir
    %d = tile.mma %a, %b, %c
        : (tensor<128x64xbf16>, tensor<64x256xbf16>, tensor<128x256xf32>) -> tensor<128x256xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$a, Tile_Tile:$b, Optional<Tile_Tile>:$acc, UnitAttr:$fast);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $a `,` $b (`,` $acc^)? (`fast` $fast^)? attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

class Tile_FoldOp<string mnemonic, dag options>
    : Tile_Op<mnemonic, [Pure, SameVariadicOperandSize, SingleBlock]> {
  let arguments = !con((ins Variadic<Tile_Tile>:$inputs, Variadic<Tile_Scalar>:$identities,
                            I64Attr:$axis), options);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasRegionVerifier = 1;
}

def Tile_ReduceOp : Tile_FoldOp<"reduce", (ins UnitAttr:$commutative)> {
  let summary = "folds one axis to extent 1";
  let description = [{
    The inputs have one shape. The body combines scalars, and has no effects: it takes the left
    element of every input, then the right ones. It must be associative, and the order of elements
    is kept unless it is `commutative`.

    ```mlir
    %s = tile.reduce (%x) from (%zero) axis 1 commutative
        : (tensor<8x64xf32>, f32) -> tensor<8x1xf32> {
    ^bb0(%left: f32, %right: f32):
      %sum = tile.map add(%left, %right) : (f32, f32) -> f32
      tile.yield %sum : f32
    }
    ```
  }];
  let assemblyFormat = [{
    ` ` `(` $inputs `)` `from` ` ` `(` $identities `)` `axis` $axis (`commutative` $commutative^)?
    attr-dict `:` functional-type(operands, results) $region
  }];
}

def Tile_ScanOp : Tile_FoldOp<"scan", (ins UnitAttr:$reverse)> {
  let summary = "the inclusive prefix folds along one axis";
  let description = [{
    The body is as in `tile.reduce`. With `reverse`, it is the scan of the flipped axis, flipped
    back: the left operand is then what has been folded from the end.

    ```mlir
    %s = tile.scan (%x) from (%zero) axis 0 : (tensor<64xf32>, f32) -> tensor<64xf32> {
    ^bb0(%left: f32, %right: f32):
      %sum = tile.map add(%left, %right) : (f32, f32) -> f32
      tile.yield %sum : f32
    }
    ```
  }];
  let assemblyFormat = [{
    ` ` `(` $inputs `)` `from` ` ` `(` $identities `)` `axis` $axis (`reverse` $reverse^)?
    attr-dict `:` functional-type(operands, results) $region
  }];
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "gives the result of a fold's body";
  let description = [{
    ```mlir
    tile.yield %sum : f32
    ```
  }];
  let arguments = (ins Variadic<Tile_Scalar>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif
