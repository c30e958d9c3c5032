// RUN: tile-opt %s --batch-points | FileCheck %s
// RUN: sed s/128xf32/1024xf32/ %s | tile-opt --batch-points | FileCheck %s --check-prefix=LARGE

// What all points share is loaded once, and the points beyond the grid are masked.
// CHECK: batch = 32
// CHECK: tile.load {{.*}} -> tensor<128xf32>
// CHECK: tile.load {{.*}} mask({{.*}} -> tensor<32x128xf32>
// CHECK: tile.map mul({{.*}} : (tensor<32x128xf32>, tensor<1x128xf32>)
// CHECK: tile.store {{.*}} mask(

// LARGE-NOT: batch

!t = tensor<128xf32>
tile.kernel "k" narrow {
  %n = tile.argument "N" dimension : i64
  %x = tile.tensor "x" [%n, %n] : <2, f32>
  %w = tile.tensor "w" [%n] : <1, f32>
  tile.grid (%n) {
  ^bb0(%row: i64):
    %first = tile.constant 0 : i64
    %weight = tile.load %w[%first to %n along 0] : <1, f32> -> !t
    %v = tile.load %x[%row, %first to %n along 0] : <2, f32> -> !t
    %y = tile.map mul(%v, %weight) : (!t, !t) -> !t
    tile.store %x[%row, %first to %n along 0], %y : <2, f32>, !t
  }
}
