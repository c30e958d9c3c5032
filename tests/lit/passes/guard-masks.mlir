// RUN: tile-opt %s --guard-masks | FileCheck %s

// Two masks share one branch, and neither is computed for a whole tile.
// CHECK: %[[X:.*]] = tile.load
// CHECK-NOT: tile.below
// CHECK: scf.if
// CHECK-NEXT: scf.yield %[[X]]
// CHECK-NEXT: } else {
// CHECK-COUNT-2: tile.map select
// CHECK-NOT: scf.if

!t = tensor<64x64xf32>
tile.kernel "k" {
  %n = tile.argument "N" : i64
  %pad = tile.argument "pad" : f32
  %x = tile.tensor "x" [%n, %n] : <2, f32>
  tile.grid () {
    %one = tile.constant 1 : i64
    scf.for %i = %one to %n step %one : i64 {
      %v = tile.load %x[%i to %n along 0, %i to %n along 1] : <2, f32> -> !t
      %edge = tile.below [0, 1], %n : tensor<1x64xi1>
      %causal = tile.below [-1, 1], %i : tensor<64x64xi1>
      %a = tile.map select(%edge, %v, %pad) : (tensor<1x64xi1>, !t, f32) -> !t
      %b = tile.map select(%causal, %a, %pad) : (tensor<64x64xi1>, !t, f32) -> !t
      tile.print ["", ""] (%b) : !t
    }
  }
}
