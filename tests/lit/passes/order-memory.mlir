// RUN: tile-opt %s --order-memory | FileCheck %s

// Updating in place needs no barrier, and neither does another tensor.
// CHECK: tile.load
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.store
// Reading elsewhere does.
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
// So does the next trip's store.
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.store

!t = tensor<128xf32, #tile.layout<"l32 w4">>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %at = tile.argument "at" : i64
  %x = tile.tensor "x" [%n] : <1, f32>
  %y = tile.tensor "y" [%n] : <1, f32>
  %v = tile.load %x[%at to %n along 0] : <1, f32> -> !t
  tile.store %x[%at to %n along 0], %v : <1, f32>, !t
  tile.store %y[%n to %n along 0], %v : <1, f32>, !t
  %w = tile.load %x[%n to %n along 0] : <1, f32> -> !t
  scf.for %i = %at to %n step %n : i64 {
    tile.store %y[%i to %n along 0], %w : <1, f32>, !t
  }
}
