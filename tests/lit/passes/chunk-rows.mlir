// RUN: tile-opt %s --chunk-rows | FileCheck %s
// RUN: sed s/sm_80/sm_90a/ %s | tile-opt --chunk-rows | FileCheck %s --check-prefix=WHOLE
// RUN: sed 's/"\([xy]\)" \[%%n\]/& {may_overlap}/' %s | tile-opt --chunk-rows \
// RUN:   | FileCheck %s --check-prefix=WHOLE

// CHECK: scf.for
// CHECK: tile.load {{.*}} -> tensor<8192xf32>
// CHECK: tile.reduce
// CHECK: scf.for
// CHECK: tile.load {{.*}} -> tensor<8192xf32>
// CHECK: tile.store

// A cluster can hold the row; and one that the store may change cannot be loaded again.
// WHOLE-NOT: scf.for

!t = tensor<100000xf32>
tile.kernel "k" attributes {target = "sm_80"} {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n] : <1, f32>
  %y = tile.tensor "y" [%n] : <1, f32>
  tile.grid () {
    %zero = tile.constant 0.0 : f32
    %v = tile.load %x[%n to %n along 0] : <1, f32> -> !t
    %s = tile.reduce (%v) from (%zero) axis 0 : (!t, f32) -> tensor<1xf32> {
    ^bb0(%left: f32, %right: f32):
      %sum = tile.map add(%left, %right) : (f32, f32) -> f32
      tile.yield %sum : f32
    }
    %w = tile.map sub(%v, %s) : (!t, tensor<1xf32>) -> !t
    tile.store %y[%n to %n along 0], %w : <1, f32>, !t
  }
}
