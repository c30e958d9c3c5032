// RUN: tile-opt %s --flatten-grid --split-input-file | FileCheck %s

!slot = !tile.shared<64 x 64, f16, inner 1, swizzle 128>
// CHECK-LABEL: tile.kernel "product" narrow flat
// CHECK-SAME: knobs = {group = 16 : i64, persistent = 1 : i64}
// CHECK: %[[INDEX:.*]], %[[COUNT:.*]] = tile.block_index
// CHECK: scf.for %{{.*}} = %[[INDEX]] to %{{.*}} step %[[COUNT]]
tile.kernel "product" narrow {
  %n = tile.argument "N" dimension : i64
  %x = tile.tensor "x" [%n, %n] : <2, f16>
  %ring = tile.ring [!slot, !slot]
  tile.grid (%n, %n) {
  ^bb0(%row: i64, %column: i64):
    scf.for %k = %n to %n step %n : i64 {
      tile.ring_fill %ring {
      ^bb0(%a: !slot, %b: !slot):
        tile.copy_in %x[%row to %n along 0, %k to %n along 1], %a
            : <2, f16>, tensor<64x64xf16>, !slot
        tile.copy_in %x[%k to %n along 0, %column to %n along 1], %b
            : <2, f16>, tensor<64x64xf16>, !slot
      }
    }
  }
}

// -----
// A loop that grows with the index: the last point goes first.
// CHECK-LABEL: tile.kernel "triangle"
// CHECK-SAME: persistent = 0
// CHECK: %[[FLIPPED:.*]] = tile.map sub
// CHECK: %[[ROW:.*]] = tile.map cast(%[[FLIPPED]])
// CHECK: scf.for %{{.*}} = %{{.*}} to %[[ROW]]
tile.kernel "triangle" narrow {
  %n = tile.argument "N" dimension : i64
  %one = tile.constant 1 : i64
  tile.grid (%n) {
  ^bb0(%row: i64):
    scf.for %i = %one to %row step %one : i64 {
      tile.print ["here"]
    }
  }
}

// -----
// CHECK-LABEL: tile.kernel "small"
// CHECK-SAME: teams = 4
// CHECK: scf.if
tile.kernel "small" narrow attributes {knobs = {warps = 1}} {
  %n = tile.argument "N" dimension : i64
  tile.grid (%n) {
  ^bb0(%row: i64):
    tile.print ["", ""] (%row) : i64
  }
}
