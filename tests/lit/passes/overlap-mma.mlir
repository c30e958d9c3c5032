// RUN: tile-opt %s --overlap-mma | FileCheck %s
// RUN: sed 's/stages = 4/stages = 1/' %s | tile-opt --overlap-mma | FileCheck %s --check-prefix=ONE

// CHECK: tile.ring {{.*}}min_depth = 2
// CHECK: scf.if
// CHECK: %[[SUM:.*]] = scf.for
// CHECK: tile.mma_start
// CHECK-NEXT: tile.mma_wait pending 1
// CHECK: scf.if
// CHECK-NEXT: tile.ring_release
// CHECK: tile.mma_wait pending 0 (%[[SUM]])
// CHECK-NEXT: tile.ring_release
// CHECK: } else {

// A single slot cannot be held while the next is taken.
// ONE-NOT: pending 1

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
!t = tensor<64x64xf32>
tile.kernel "k" flat attributes {knobs = {stages = 4}} {
  %n = tile.argument "N" : i64
  %m = tile.argument "M" : i64
  %f = tile.argument "f" : f32
  %ring = tile.ring [!slot]
  %start = tile.broadcast %f : f32 to !t
  %r = scf.for %i = %m to %n step %n iter_args(%acc = %start) -> (!t) : i64 {
    %a = tile.ring_take %ring : !slot
    %p = tile.mma_start wgmma %a, %a, %acc {warps_m = 4, warps_n = 1, depth = 64}
        : (!slot, !slot, !t) -> !t
    %ready = tile.mma_wait pending 0 (%p) : !t
    tile.ring_release %ring
    scf.yield %ready : !t
  }
  tile.print ["", ""] (%r) : !t
}
