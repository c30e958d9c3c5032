// RUN: tile-opt %s --simplify --split-input-file | FileCheck %s

// Folding floors, as the interpreter does, and a pair of casts stays.
// CHECK-LABEL: tile.kernel "fold"
// CHECK: %[[QUOTIENT:.*]] = tile.constant -4 : i64
// CHECK: tile.map cast({{.*}}) : (f32) -> f16
// CHECK: %[[BACK:.*]] = tile.map cast({{.*}}) : (f16) -> f32
// CHECK: tile.print {{.*}} (%[[QUOTIENT]], %[[BACK]])
tile.kernel "fold" {
  %x = tile.argument "x" : f32
  tile.grid () {
    %a = tile.constant -7 : i64
    %b = tile.constant 2 : i64
    %q = tile.map floordiv(%a, %b) : (i64, i64) -> i64
    %h = tile.map cast(%x) : (f32) -> f16
    %y = tile.map cast(%h) : (f16) -> f32
    tile.print ["", " ", ""] (%q, %y) : i64, f32
  }
}

// -----
// CHECK-LABEL: tile.kernel "sink"
// CHECK: %[[E:.*]] = tile.map exp({{.*}}) : (f32) -> f32
// CHECK: tile.broadcast %[[E]]
tile.kernel "sink" {
  %x = tile.argument "x" : f32
  tile.grid () {
    %t = tile.broadcast %x : f32 to tensor<64xf32>
    %e = tile.map exp(%t) : (tensor<64xf32>) -> tensor<64xf32>
    tile.print ["", ""] (%e) : tensor<64xf32>
  }
}

// -----
// The sum moves into the product, and the variable that nothing reads goes.
// CHECK-LABEL: tile.kernel "loop"
// CHECK: iter_args(%[[ACC:[^ ]*]] = %{{[^,]*}}) -> (tensor<8x8xf32>)
// CHECK-NEXT: %[[NEXT:.*]] = tile.mma %{{.*}}, %{{.*}}, %[[ACC]]
// CHECK-NEXT: scf.yield %[[NEXT]]
tile.kernel "loop" {
  %n = tile.argument "N" : i64
  %x = tile.argument "x" : f32
  tile.grid () {
    %one = tile.constant 1 : i64
    %a = tile.broadcast %x : f32 to tensor<8x8xf32>
    %r:2 = scf.for %i = %one to %n step %one iter_args(%acc = %a, %count = %n)
        -> (tensor<8x8xf32>, i64) : i64 {
      %p = tile.mma %a, %a : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %s = tile.map add(%acc, %p) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %more = tile.map add(%count, %i) : (i64, i64) -> i64
      scf.yield %s, %more : tensor<8x8xf32>, i64
    }
    tile.print ["", ""] (%r#0) : tensor<8x8xf32>
  }
}
