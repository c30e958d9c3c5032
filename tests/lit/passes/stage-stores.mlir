// RUN: tile-opt %s --stage-stores | FileCheck %s

// CHECK: tile.copy_out %[[ONCE:[0-9]+]]
// CHECK: scf.for
// Trips that may write the same elements must do so in order.
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.copy_out

!t = tensor<64x64xf16, #tile.layout<"l8:4 r2 w4, r2 l4 r8">>
tile.kernel "k" narrow flat {
  %n = tile.argument "N" : i64
  %f = tile.argument "f" : f16
  %zero = tile.constant 0 : i64
  %step = tile.constant 64 : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1, alignment = 16, mappable} : <2, f16>
  %y = tile.tensor "y" [%n, %n] {unit_axis = 1, alignment = 16, mappable} : <2, f16>
  %z = tile.tensor "z" [%n, %n] {unit_axis = 1, alignment = 16, mappable} : <2, f16>
  %v = tile.broadcast %f : f16 to !t
  tile.store %x[%zero to %n along 0, %zero to %n along 1], %v : <2, f16>, !t
  scf.for %i = %zero to %n step %step : i64 {
    tile.store %y[%zero to %n along 0, %zero to %n along 1], %v : <2, f16>, !t
    tile.store %z[%i to %n along 0, %zero to %n along 1], %v : <2, f16>, !t
  }
}
