// RUN: tile-opt %s --allocate-shared --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: tile.kernel "ring"
// CHECK-SAME: stages = 3
// CHECK: tile.ring {{.*}}depth = 3
!slot = !tile.shared<256 x 128, f16, inner 1, swizzle 128>
tile.kernel "ring" flat {
  %n = tile.argument "N" : i64
  %ring = tile.ring [!slot]
  scf.for %i = %n to %n step %n : i64 {
    tile.ring_fill %ring { ^bb0(%a: !slot): }
    %a = tile.ring_take %ring : !slot
    %t = tile.transpose_shared %a : !slot
  }
}

// -----
!slot = !tile.shared<256 x 128, f16, inner 1, swizzle 128>
// expected-error @+1 {{needs 262216 bytes of shared memory, and sm_90a has 232448; stages=3 would}}
tile.kernel "pinned" flat attributes {knobs = {stages = 4}} {
  %n = tile.argument "N" : i64
  %ring = tile.ring [!slot]
  scf.for %i = %n to %n step %n : i64 {
    tile.ring_fill %ring { ^bb0(%a: !slot): }
    %a = tile.ring_take %ring : !slot
    %t = tile.transpose_shared %a : !slot
  }
}

// -----
// Memory is used again once its last reader is done.
// CHECK-LABEL: tile.kernel "reuse"
// CHECK: tile.to_shared {{.*}}offset = 0
// CHECK: tile.to_shared {{.*}}offset = 8192
// CHECK: tile.to_shared {{.*}}offset = 0
!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
!t = tensor<64x64xf16, #tile.layout<"l4:8 w4 r4, r8 l8">>
tile.kernel "reuse" flat {
  %f = tile.argument "f" : f16
  %v = tile.broadcast %f : f16 to !t
  %first = tile.to_shared %v : !t to !slot
  %second = tile.to_shared %v : !t to !slot
  %read = tile.from_shared %first : !slot to !t
  %third = tile.to_shared %read : !t to !slot
}
