#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tile";
  let summary = "What one block computes, on whole tiles";
  let description = [{
    A tile is a builtin `tensor` of static shape and rank 1 or more; a tile of rank 0 is a plain
    scalar. Elements are `i1`, signless integers (the language's signed ones), unsigned integers
    and floats. Control flow is `scf`.

    Where an operand is said to *broadcast*, it is a scalar, or a tile of the result's rank whose
    extents are each the result's or 1.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

def Tile_Scalar : Type<CPred<"::tile::isElementType($_self)">, "scalar">;
def Tile_Tile : Type<CPred<"::tile::isTileType($_self)">, "tile", "::mlir::RankedTensorType">;
def Tile_Value : Type<Or<[Tile_Scalar.predicate, Tile_Tile.predicate]>, "scalar or tile">;

class Tile_Type<string name, string typeMnemonic> : TypeDef<Tile_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def Tile_MemoryType : Tile_Type<"Memory", "memory"> {
  let summary = "tensor in global memory";
  let description = [{
    A kernel's tensor argument, by rank and element type: `!tile.memory<2, bf16>`.
  }];
  let parameters = (ins "int64_t":$rank, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $rank `,` $elementType `>`";
}

def Tile_SharedType : Tile_Type<"Shared", "shared"> {
  let summary = "matrix in shared memory";
  let description = [{
    `!tile.shared<128 x 64, bf16, inner 1, swizzle 128>`. The `inner` axis is contiguous, and is
    cut into panels `swizzle` bytes wide that follow one another. Within a panel, the 16-byte pieces
    of a row are exchanged as the copy engine and the tensor cores expect. The extents may exceed
    those of the tile that is kept there; the excess holds zeros.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$columns, "::mlir::Type":$elementType,
                        "int64_t":$inner, "int64_t":$swizzle);
  let assemblyFormat = [{
    `<` $rows ` ` `x` $columns `,` $elementType `,` `inner` $inner `,` `swizzle` $swizzle `>`
  }];
  let extraClassDeclaration = [{
    /// The swizzle repeats after this many rows.
    static constexpr int64_t swizzleRows = 8;
    int64_t getExtent(int64_t axis) const { return axis ? getColumns() : getRows(); }
    int64_t getOuter() const { return 1 - getInner(); }
    int64_t getElementBytes() const { return byteWidth(dtypeOf(getElementType())); }
    int64_t getBytes() const { return getRows() * getColumns() * getElementBytes(); }
    int64_t getPanelWidth() const { return getSwizzle() / getElementBytes(); }
    int64_t getPanelBytes() const { return getExtent(getOuter()) * getSwizzle(); }
    SharedType transposed() const {
      return get(getContext(), getColumns(), getRows(), getElementType(), getOuter(), getSwizzle());
    }
  }];
}

def Tile_RingType : Tile_Type<"Ring", "ring"> {
  let summary = "queue of shared-memory slots";
  let description = [{
    Carries matrices from the producer warps to the consumer warps, in order.
  }];
}

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "where each element of a tile lives";
  let description = [{
    The encoding of a tile's type once layouts are assigned: `#tile.layout<"l8:4 r2 w8, r2 l4 r32">`.
    `dialect/Layout.h` explains the digits.
  }];
  let parameters = (ins AttrParameter<"::tile::Layout", "", "const ::tile::Layout &">:$layout);
  let hasCustomAssemblyFormat = 1;
}

#endif
