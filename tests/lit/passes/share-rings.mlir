// RUN: tile-opt %s --share-rings | FileCheck %s

// The rings of one loop stay apart, and the next loop takes the first of them.
// CHECK: %[[FIRST:.*]] = tile.ring [
// CHECK: %[[SECOND:.*]] = tile.ring [
// CHECK-NOT: tile.ring [
// CHECK: tile.ring_fill %[[FIRST]]
// CHECK: tile.ring_fill %[[SECOND]]
// CHECK: tile.ring_fill %[[FIRST]]

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
tile.kernel "k" {
  %n = tile.argument "N" : i64
  %a = tile.ring [!slot]
  %b = tile.ring [!slot]
  %c = tile.ring [!slot]
  tile.grid () {
    scf.for %i = %n to %n step %n : i64 {
      tile.ring_fill %a { ^bb0(%slot: !slot): }
      tile.ring_release %a
      tile.ring_fill %b { ^bb0(%slot: !slot): }
      tile.ring_release %b
    }
    scf.for %i = %n to %n step %n : i64 {
      tile.ring_fill %c { ^bb0(%slot: !slot): }
      tile.ring_release %c
    }
  }
}
