#ifndef TILE_KERNEL_OPS_TD
#define TILE_KERNEL_OPS_TD

include "dialect/Base.td"

def Tile_KernelOp : Tile_Op<"kernel", [IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "one specialised entry point";
  let description = [{
    The body reads the launch's arguments, computes scalars from them, and ends in one `tile.grid`.
    Scheduling replaces the grid by what one block does, and marks the kernel `flat`.
    With `narrow`, every extent of every tensor and the number of grid points are under 2^31.

    ```mlir
    tile.kernel "copy" narrow {
      %n = tile.argument "N" dimension : i64
      tile.grid (%n) {
      ^bb0(%i: i64):
      }
    }
    ```
  }];
  let arguments = (ins StrAttr:$entry, UnitAttr:$narrow, UnitAttr:$flat);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $entry (`narrow` $narrow^)? (`flat` $flat^)? attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Tile_ArgumentOp : Tile_Op<"argument", [Pure, HasParent<"KernelOp">]> {
  let summary = "a run-time scalar of the launch";
  let description = [{
    A scalar parameter, a dimension or `SM_COUNT`, by name. A `dimension` is never negative.

    ```mlir
    %eps = tile.argument "eps" : f32
    ```
  }];
  let arguments = (ins StrAttr:$name, UnitAttr:$dimension);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = "$name (`dimension` $dimension^)? attr-dict `:` type($result)";
}

def Tile_TensorOp : Tile_Op<"tensor", [Pure, HasParent<"KernelOp">]> {
  let summary = "a tensor argument of the launch";
  let description = [{
    Its extents, and what the cache key proves of it: `unit_axis` has a stride of one element,
    `alignment` divides the address and every other stride in bytes, a tensor map can describe it
    if it is `mappable`, and unless it `may_overlap` it shares no written memory with another.

    ```mlir
    %a = tile.tensor "a" [%m, %k] {unit_axis = 1, alignment = 16, mappable} : <2, bf16>
    ```
  }];
  let arguments = (ins StrAttr:$name, Variadic<I64>:$extents,
                       DefaultValuedAttr<I64Attr, "-1">:$unit_axis,
                       DefaultValuedAttr<I64Attr, "1">:$alignment, UnitAttr:$mappable,
                       UnitAttr:$may_overlap);
  let results = (outs Tile_MemoryType:$result);
  let assemblyFormat = "$name ` ` `[` $extents `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_AssumeOp : Tile_Op<"assume", [HasParent<"KernelOp">]> {
  let summary = "a requirement that the launch has checked";
  let description = [{
    ```mlir
    tile.assume %positive
    ```
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Tile_GridOp : Tile_Op<"grid", [NoTerminator, SingleBlock, HasParent<"KernelOp">]> {
  let summary = "runs its body once for each point of a grid";
  let description = [{
    The body's arguments count from 0 up to the extents. Points are independent, and run in any
    order. An extent below zero counts as zero, and without extents there is one point.

    ```mlir
    tile.grid (%rows, %columns) {
    ^bb0(%row: i64, %column: i64):
    }
    ```
  }];
  let arguments = (ins Variadic<I64>:$extents);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "` ` `(` $extents `)` attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_PrintOp : Tile_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "prints one line";
  let description = [{
    The values stand between the pieces of `text`, which has one piece more than there are values.

    ```mlir
    tile.print ["x = ", ""] (%x) : f32
    ```
  }];
  let arguments = (ins StrArrayAttr:$text, Variadic<Tile_Value>:$values);
  let assemblyFormat = "$text (` ` `(` $values^ `)` `:` type($values))? attr-dict";
  let hasVerifier = 1;
}

def Tile_AssertOp : Tile_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "stops the launch unless every element is true";
  let description = [{
    ```mlir
    tile.assert %ok, "index out of range" : tensor<64xi1>
    ```
  }];
  let arguments = (ins Tile_Value:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
  let hasVerifier = 1;
}

#endif
