#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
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

#endif
