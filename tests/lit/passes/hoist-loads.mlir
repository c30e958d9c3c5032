// RUN: tile-opt %s --assign-layouts --hoist-loads | FileCheck %s

// A load passes a store to another tensor, but not one to its own.
// CHECK: %[[X:.*]] = tile.tensor "x"
// CHECK: %[[W:.*]] = tile.tensor "w"
// CHECK: tile.load %[[X]]
// CHECK-NEXT: tile.load %[[W]]
// CHECK-NEXT: tile.store %[[X]]
// CHECK-NEXT: tile.load %[[X]]

!t = tensor<1024xf32>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n] : <1, f32>
  %w = tile.tensor "w" [%n] : <1, f32>
  %a = tile.load %x[%n to %n along 0] : <1, f32> -> !t
  tile.store %x[%n to %n along 0], %a : <1, f32>, !t
  %b = tile.load %w[%n to %n along 0] : <1, f32> -> !t
  %c = tile.load %x[%n to %n along 0] : <1, f32> -> !t
  tile.print ["", "", ""] (%b, %c) : !t, !t
}
