// RUN: tile-opt %s --split-roles | FileCheck %s

// Each role keeps the loop, and only the variable that it needs.
// CHECK: tile.roles producer {
// CHECK-NEXT: scf.for {{.*}} -> (i64)
// CHECK-NEXT: tile.ring_fill
// CHECK-NOT: tile.ring_take
// CHECK: } consumer {
// CHECK-NEXT: scf.for {{.*}} -> (f32)
// CHECK-NOT: tile.ring_fill
// CHECK: tile.ring_take
// CHECK: tile.print

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %f = tile.argument "f" : f32
  %x = tile.tensor "x" [%n, %n] : <2, f16>
  %ring = tile.ring [!slot]
  %r:2 = scf.for %i = %n to %n step %n iter_args(%at = %n, %sum = %f) -> (i64, f32) : i64 {
    tile.ring_fill %ring {
    ^bb0(%a: !slot):
      tile.copy_in %x[%at to %n along 0, %n to %n along 1], %a : <2, f16>, tensor<64x64xf16>, !slot
    }
    %slot = tile.ring_take %ring : !slot
    tile.ring_release %ring
    %further = tile.map add(%at, %i) : (i64, i64) -> i64
    %more = tile.map add(%sum, %f) : (f32, f32) -> f32
    scf.yield %further, %more : i64, f32
  }
  tile.print ["", ""] (%r#1) : f32
}
