// RUN: tile-opt %s --defer-sums | FileCheck %s
// RUN: sed 's/%%start = tile.broadcast %%zero/%%start = tile.broadcast %%f/' %s \
// RUN:   | tile-opt --defer-sums | FileCheck %s --check-prefix=KEPT

// Four lanes share a row, so it has four totals.
// CHECK: %[[PARTS:.*]] = scf.for {{.*}} -> (tensor<64x4xf32>)
// CHECK: scf.yield
// CHECK: tile.reduce (%[[PARTS]]) {{.*}} axis 1

// KEPT: scf.for {{.*}} -> (tensor<64x1xf32>)

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
!t = tensor<64x64xf32>
!column = tensor<64x1xf32>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %f = tile.argument "f" : f32
  %zero = tile.constant 0.0 : f32
  %ring = tile.ring [!slot]
  %start = tile.broadcast %zero : f32 to !column
  %r = scf.for %i = %n to %n step %n iter_args(%total = %start) -> (!column) : i64 {
    %a = tile.ring_take %ring : !slot
    %p = tile.mma_start sync %a, %a {warps_m = 4, warps_n = 1, depth = 64} : (!slot, !slot) -> !t
    %s = tile.reduce (%p) from (%zero) axis 1 commutative : (!t, f32) -> !column {
    ^bb0(%left: f32, %right: f32):
      %sum = tile.map add(%left, %right) : (f32, f32) -> f32
      tile.yield %sum : f32
    }
    %decayed = tile.map mul(%total, %f) : (!column, f32) -> !column
    %next = tile.map add(%decayed, %s) : (!column, !column) -> !column
    scf.yield %next : !column
  }
  tile.print ["", ""] (%r) : !column
}
