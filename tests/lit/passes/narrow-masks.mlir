// RUN: tile-opt %s --narrow-masks --split-input-file | FileCheck %s

!row = tensor<1x64xi64>
!column = tensor<64x1xi64>

// CHECK-LABEL: tile.kernel "causal"
// CHECK-NOT: tile.iota
// CHECK: %[[MASK:.*]] = tile.below [-1, 1], {{.*}} : tensor<64x64xi1>
// CHECK: %[[TRUE:.*]] = tile.broadcast {{.*}} : i1 to tensor<1x64xi1>
// CHECK: tile.print {{.*}} (%[[MASK]], %[[TRUE]])
tile.kernel "causal" narrow {
  %n = tile.argument "N" dimension : i64
  tile.grid () {
    %zero = tile.constant 0 : i64
    %i = tile.iota : tensor<64xi64>
    %keys = tile.reshape %i : tensor<64xi64> to !row
    %rows = tile.reshape %i : tensor<64xi64> to !column
    %queries = tile.map add(%rows, %n) : (!column, i64) -> !column
    %seen = tile.map le(%keys, %queries) : (!row, !column) -> tensor<64x64xi1>
    %valid = tile.map le(%zero, %keys) : (i64, !row) -> tensor<1x64xi1>
    tile.print ["", "", ""] (%seen, %valid) : tensor<64x64xi1>, tensor<1x64xi1>
  }
}

// -----
// An index that may wrap keeps its 64 bits.
// CHECK-LABEL: tile.kernel "wraps"
// CHECK-NOT: tile.below
// CHECK: tile.map lt
tile.kernel "wraps" narrow {
  %any = tile.argument "start" : i64
  tile.grid () {
    %i = tile.iota : tensor<64xi64>
    %index = tile.map add(%i, %any) : (tensor<64xi64>, i64) -> tensor<64xi64>
    %mask = tile.map lt(%index, %any) : (tensor<64xi64>, i64) -> tensor<64xi1>
    tile.print ["", ""] (%mask) : tensor<64xi1>
  }
}
