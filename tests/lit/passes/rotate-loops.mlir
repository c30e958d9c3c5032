// RUN: tile-opt %s --rotate-loops | FileCheck %s
// RUN: tile-opt %s --rotate-loops --assign-layouts --take-turns | FileCheck %s --check-prefix=TURNS
// RUN: sed 's/warps = 8/&, overlap = 0/' %s | tile-opt --rotate-loops \
// RUN:   | FileCheck %s --check-prefix=OFF

// CHECK: %[[KEYS:.*]] = tile.ring
// CHECK: %[[VALUES:.*]] = tile.ring
// CHECK: tile.ring_take %[[KEYS]]
// CHECK: scf.for
// CHECK: %[[S:.*]] = tile.mma_start
// CHECK: %[[O:.*]] = tile.mma_start
// CHECK-NEXT: tile.mma_wait pending 1 (%[[S]])
// CHECK-NEXT: tile.ring_release %[[KEYS]]
// CHECK-NEXT: tile.map exp
// CHECK-NEXT: tile.mma_wait pending 0 (%[[O]])
// CHECK-NEXT: tile.ring_release %[[VALUES]]
// CHECK-NEXT: tile.map cast
// CHECK-NEXT: scf.yield
// CHECK: tile.ring_take %[[VALUES]]

// TURNS: scf.for
// TURNS: tile.turn_wait
// TURNS-NEXT: tile.mma_start
// TURNS: tile.mma_start
// TURNS-NEXT: tile.turn_pass

// OFF-NOT: pending 1

!slot = !tile.shared<128 x 128, f16, inner 1, swizzle 128>
!t = tensor<128x128xf32>
!h = tensor<128x128xf16>
tile.kernel "k" flat attributes {knobs = {warps = 8}} {
  %n = tile.argument "N" : i64
  %m = tile.argument "M" : i64
  %f = tile.argument "f" : f32
  %keys = tile.ring [!slot]
  %values = tile.ring [!slot]
  tile.roles producer {
  ^bb0:
  } consumer {
    %start = tile.broadcast %f : f32 to !t
    %r = scf.for %i = %m to %n step %n iter_args(%acc = %start) -> (!t) : i64 {
      %k = tile.ring_take %keys : !slot
      %s = tile.mma_start wgmma %k, %k {warps_m = 8, warps_n = 1, depth = 128}
          : (!slot, !slot) -> !t
      %scores = tile.mma_wait pending 0 (%s) : !t
      tile.ring_release %keys
      %e = tile.map exp(%scores) : (!t) -> !t
      %p = tile.map cast(%e) : (!t) -> !h
      %scaled = tile.map mul(%acc, %f) : (!t, f32) -> !t
      %v = tile.ring_take %values : !slot
      %o = tile.mma_start wgmma %p, %v, %scaled {warps_m = 8, warps_n = 1, depth = 128}
          : (!h, !slot, !t) -> !t
      %ready = tile.mma_wait pending 0 (%o) : !t
      tile.ring_release %values
      scf.yield %ready : !t
    }
    tile.print ["", ""] (%r) : !t
  }
}
