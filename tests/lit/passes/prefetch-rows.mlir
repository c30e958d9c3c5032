// RUN: tile-opt %s --prefetch-rows | FileCheck %s

// 2 MiB are 64 rows. The weight is the same for every block, so it is in the cache already.
// CHECK: %[[X:.*]] = tile.tensor "x"
// CHECK: %[[INDEX:.*]], %[[COUNT:.*]] = tile.block_index
// CHECK: %[[ROWS:.*]] = tile.constant 64
// CHECK: %[[LATER:.*]] = tile.map add(%[[INDEX]], %[[ROWS]])
// CHECK: tile.map lt(%[[LATER]], %[[COUNT]])
// CHECK: tile.prefetch %[[X]][%[[LATER]],
// CHECK-NOT: tile.prefetch

// In a loop, it is the next trip's.
// CHECK: scf.for %[[I:.*]] = %{{.*}} step %[[STEP:.*]] :
// CHECK: %[[NEXT:.*]] = tile.map add(%[[I]], %[[STEP]])
// CHECK: tile.prefetch %[[X]][%[[NEXT]],

!t = tensor<8192xf32>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1} : <2, f32>
  %w = tile.tensor "w" [%n] {unit_axis = 0} : <1, f32>
  %index, %count = tile.block_index
  %v = tile.load %x[%index, %n to %n along 0] : <2, f32> -> !t
  %weight = tile.load %w[%n to %n along 0] : <1, f32> -> !t
  scf.for %i = %n to %n step %n : i64 {
    %row = tile.load %x[%i, %n to %n along 0] : <2, f32> -> !t
  }
}
