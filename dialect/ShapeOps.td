#ifndef TILE_SHAPE_OPS_TD
#define TILE_SHAPE_OPS_TD

include "dialect/Base.td"

class Tile_RearrangeOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins Tile_Value:$source);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_BroadcastOp : Tile_RearrangeOp<"broadcast"> {
  let summary = "repeats a scalar, or a tile's axes of extent 1";
  let description = [{
    ```mlir
    %zeros = tile.broadcast %zero : f32 to tensor<128x256xf32>
    ```
  }];
}

def Tile_ReshapeOp : Tile_RearrangeOp<"reshape"> {
  let summary = "the same elements, in row-major order, in another shape";
  let description = [{
    A tile of one element reshapes to and from a scalar.

    ```mlir
    %column = tile.reshape %i : tensor<64xi64> to tensor<64x1xi64>
    ```
  }];
}

def Tile_ConvertOp : Tile_RearrangeOp<"convert"> {
  let summary = "the same tile in another layout";
  let description = [{
    ```mlir
    %t = tile.convert %v : tensor<64x64xf32, #layout> to tensor<64x64xf32, #layout1>
    ```
  }];
}

def Tile_PermuteOp : Tile_Op<"permute", [Pure]> {
  let summary = "reorders axes";
  let description = [{
    Axis `i` of the result is axis `order[i]` of the source.

    ```mlir
    %t = tile.permute %k [1, 0] : tensor<128x64xbf16> to tensor<64x128xbf16>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$order);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source $order attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ConcatOp : Tile_Op<"concat", [Pure]> {
  let summary = "joins two tiles along an axis";
  let description = [{
    ```mlir
    %c = tile.concat %a, %b axis 0 : (tensor<16xf32>, tensor<48xf32>) -> tensor<64xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$left, Tile_Tile:$right, I64Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $left `,` $right `axis` $axis attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

#endif
