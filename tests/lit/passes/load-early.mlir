// RUN: tile-opt %s --load-early | FileCheck %s

// CHECK: %[[FIRST:.*]] = tile.load %[[SCALES:.*]][%[[BEGIN:.*]]] :
// CHECK: scf.for %[[I:.*]] = %[[BEGIN]] {{.*}} iter_args(%[[NOW:.*]] = %[[FIRST]])
// CHECK: %[[LATER:.*]] = tile.map add(%[[I]],
// CHECK: %[[NEXT:.*]] = tile.load %[[SCALES]][%[[LATER]]]
// CHECK: tile.map mul(%{{.*}}, %[[NOW]])
// CHECK: scf.yield %[[NEXT]]

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
!t = tensor<64x64xf32>
tile.kernel "k" flat {
  %m = tile.argument "M" : i64
  %n = tile.argument "N" : i64
  %scales = tile.tensor "scales" [%n] : <1, f32>
  %ring = tile.ring [!slot]
  scf.for %i = %m to %n step %n : i64 {
    %scale = tile.load %scales[%i] : <1, f32> -> f32
    %a = tile.ring_take %ring : !slot
    %p = tile.mma_start sync %a, %a {warps_m = 4, warps_n = 1, depth = 64} : (!slot, !slot) -> !t
    %y = tile.map mul(%p, %scale) : (!t, f32) -> !t
    tile.print ["", ""] (%y) : !t
  }
}
