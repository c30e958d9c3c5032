// RUN: tile-opt %s --assign-layouts --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s

// A bias is loaded straight into the accumulator's layout.
// CHECK-LABEL: tile.kernel "bias"
// CHECK: tile.load {{.*}} -> tensor<64xf32, #tile.layout<"r2 l4 r8">>
// CHECK: tile.map add{{.*}} -> tensor<64x64xf32, #tile.layout<"l8:4 r2 w4, r2 l4 r8">>
// CHECK-NOT: tile.convert
!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
!t = tensor<64x64xf32>
tile.kernel "bias" flat {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n] {unit_axis = 0, alignment = 16} : <1, f32>
  %ring = tile.ring [!slot]
  %a = tile.ring_take %ring : !slot
  %p = tile.mma_start sync %a, %a {warps_m = 4, warps_n = 1, depth = 64} : (!slot, !slot) -> !t
  %bias = tile.load %x[%n to %n along 0] : <1, f32> -> tensor<64xf32>
  %row = tile.reshape %bias : tensor<64xf32> to tensor<1x64xf32>
  %sum = tile.map add(%p, %row) : (!t, tensor<1x64xf32>) -> !t
  tile.print ["", ""] (%sum) : !t
}

// -----
// Both accesses stay coalesced, with one conversion between them. The mask is made twice instead.
// CHECK-LABEL: tile.kernel "transpose"
// CHECK-COUNT-2: tile.below
// CHECK: tile.load {{.*}} #tile.layout<"l2:16 w4 r8, r4 l16">
// CHECK: tile.convert
// CHECK-NOT: tile.convert
// CHECK: tile.store {{.*}} #tile.layout<"r4 l16, l2:16 w4 r8">
!t = tensor<64x64xf32>
tile.kernel "transpose" flat {
  %n = tile.argument "N" : i64
  %zero = tile.constant 0 : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1, alignment = 16} : <2, f32>
  %y = tile.tensor "y" [%n, %n] {unit_axis = 0, alignment = 16} : <2, f32>
  %m = tile.below [1, 1], %n : tensor<64x64xi1>
  // expected-remark @+1 {{layout conversion through shared memory}}
  %v = tile.load %x[%zero to %n along 0, %zero to %n along 1] mask(%m : tensor<64x64xi1>)
      : <2, f32> -> !t
  tile.store %y[%zero to %n along 0, %zero to %n along 1], %v mask(%m : tensor<64x64xi1>)
      : <2, f32>, !t
}

// -----
tile.kernel "huge" flat {
  // expected-error @+1 {{does not fit in registers: each of 128 threads would hold 8192 elements}}
  %i = tile.iota : tensor<1048576xi64>
  tile.print ["", ""] (%i) : tensor<1048576xi64>
}
