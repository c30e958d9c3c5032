// RUN: tile-opt %s --split-indices | FileCheck %s
// RUN: sed 's/constant 12 /constant 6 /' %s | tile-opt --split-indices \
// RUN:   | FileCheck %s --check-prefix=UNEVEN

// CHECK: %[[MASK:.*]] = tile.constant -4
// CHECK: %[[IOTA:.*]] = tile.iota
// CHECK: %[[ROUNDED:.*]] = tile.map and(%[[IOTA]], %[[MASK]])
// CHECK: %[[SUM:.*]] = tile.map add(%{{.*}}, %[[ROUNDED]])
// CHECK: tile.map shr(%[[SUM]],
// CHECK: tile.map and(%[[IOTA]],

// UNEVEN: %[[SUM:.*]] = tile.map add
// UNEVEN-NEXT: tile.map shr(%[[SUM]],
// UNEVEN-NEXT: tile.map and(%[[SUM]],

tile.kernel "k" {
  %n = tile.argument "n" : i64
  %step = tile.constant 12 : i64
  %two = tile.constant 2 : i64
  tile.grid () {
    %start = tile.map mul(%n, %step) : (i64, i64) -> i64
    %iota = tile.iota : tensor<64xi64>
    %index = tile.map add(%start, %iota) : (i64, tensor<64xi64>) -> tensor<64xi64>
    %high = tile.map shr(%index, %two) : (tensor<64xi64>, i64) -> tensor<64xi64>
    %low = tile.map and(%index, %two) : (tensor<64xi64>, i64) -> tensor<64xi64>
    tile.print ["", "", ""] (%high, %low) : tensor<64xi64>, tensor<64xi64>
  }
}
