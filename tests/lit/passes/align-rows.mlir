// RUN: tile-opt %s --align-rows | FileCheck %s
// RUN: sed 's/alignment = 2/alignment = 16/' %s | tile-opt --align-rows \
// RUN:   | FileCheck %s --check-prefix=ALIGNED

// CHECK: %[[PAST:.*]] = tile.misalignment %[[X:.*]][
// CHECK: %[[START:.*]] = tile.map neg(%[[PAST]])
// CHECK: tile.load %[[X]][%{{.*}}, %[[START]] to {{.*}} -> tensor<4104xf16>
// CHECK: %[[MASKED:.*]] = tile.map select
// CHECK: tile.reduce (%[[MASKED]])

// ALIGNED-NOT: tile.misalignment

!t = tensor<4097xf16>
tile.kernel "k" {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1, alignment = 2} : <2, f16>
  tile.grid (%n) {
  ^bb0(%row: i64):
    %first = tile.constant 0 : i64
    %zero = tile.constant 0.0 : f16
    %v = tile.load %x[%row, %first to %n along 0] : <2, f16> -> !t
    %s = tile.reduce (%v) from (%zero) axis 0 : (!t, f16) -> tensor<1xf16> {
    ^bb0(%left: f16, %right: f16):
      %sum = tile.map add(%left, %right) : (f16, f16) -> f16
      tile.yield %sum : f16
    }
    tile.print ["", ""] (%s) : tensor<1xf16>
  }
}
