// RUN: tile-opt %s --stage-operands | FileCheck %s
// RUN: sed 's/, mappable//' %s | tile-opt --stage-operands | FileCheck %s --check-prefix=THREADS
// RUN: sed 's/mappable/may_overlap/' %s | tile-opt --stage-operands \
// RUN:   | FileCheck %s --check-prefix=WRITTEN
// RUN: sed s/sm_90a/sm_80/ %s | tile-opt --stage-operands | FileCheck %s --check-prefix=AMPERE

// CHECK: %[[RING:.*]] = tile.ring [{{.*}}64 x 32, f16, inner 1, swizzle 64>, {{.*}}] tma
// CHECK: tile.ring_fill %[[RING]]
// CHECK-COUNT-2: tile.copy_in
// CHECK: %[[SLOT:.*]]:2 = tile.ring_take %[[RING]]
// CHECK: %[[B:.*]] = tile.transpose_shared %[[SLOT]]#1
// CHECK: tile.mma_start wgmma %[[SLOT]]#0, %[[B]]
// CHECK-NEXT: tile.mma_wait pending 0
// CHECK-NEXT: tile.ring_release %[[RING]]

// THREADS: tile.ring [
// THREADS-NOT: tma

// What the kernel may write is not loaded ahead. The left operand then stays in registers.
// WRITTEN-NOT: tile.ring
// WRITTEN: %[[A:.*]] = tile.load
// WRITTEN: tile.to_shared
// WRITTEN: tile.mma_start wgmma %[[A]],

// AMPERE-NOT: tma
// AMPERE: tile.mma_start sync
// AMPERE-NEXT: tile.ring_release

!a = tensor<64x32xf16>
tile.kernel "k" narrow attributes {target = "sm_90a"} {
  %n = tile.argument "N" dimension : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1, alignment = 16, mappable} : <2, f16>
  tile.grid () {
    %zero = tile.constant 0 : i64
    %a = tile.load %x[%zero to %n along 0, %zero to %n along 1] : <2, f16> -> !a
    %b = tile.load %x[%n to %n along 0, %zero to %n along 1] : <2, f16> -> !a
    %t = tile.permute %b [1, 0] : !a to tensor<32x64xf16>
    %c = tile.mma %a, %t : (!a, tensor<32x64xf16>) -> tensor<64x64xf32>
    tile.print ["", ""] (%c) : tensor<64x64xf32>
  }
}
