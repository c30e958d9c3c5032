// RUN: tile-opt %s --assign-layouts --widen-loads | FileCheck %s

// Two taps share their two aligned loads.
// CHECK: %[[LOW:.*]] = tile.load
// CHECK: %[[HIGH:.*]] = tile.load
// CHECK: tile.funnel %[[LOW]], %[[HIGH]]
// CHECK-NOT: tile.load
// CHECK: tile.funnel %[[LOW]], %[[HIGH]]

!t = tensor<1024xf16>
tile.kernel "k" flat {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n] {unit_axis = 0, alignment = 16} : <1, f16>
  %y = tile.tensor "y" [%n] {unit_axis = 0, alignment = 16} : <1, f16>
  %one = tile.constant 1 : i64
  %size = tile.constant 1024 : i64
  %start = tile.map mul(%n, %size) : (i64, i64) -> i64
  %first = tile.map sub(%start, %one) : (i64, i64) -> i64
  %second = tile.map sub(%first, %one) : (i64, i64) -> i64
  %a = tile.load %x[%first to %n along 0] : <1, f16> -> !t
  %b = tile.load %x[%second to %n along 0] : <1, f16> -> !t
  %sum = tile.map add(%a, %b) : (!t, !t) -> !t
  tile.store %y[%start to %n along 0], %sum : <1, f16>, !t
}
