// RUN: sed s/SIZE/128/ %s | tile-opt --plan-warps | FileCheck %s --check-prefix=SHORT
// RUN: sed s/SIZE/8192/ %s | tile-opt --plan-warps | FileCheck %s --check-prefix=MIDDLE
// RUN: sed s/SIZE/128256/ %s | tile-opt --plan-warps | FileCheck %s --check-prefix=LONG
// RUN: sed s/SIZE/262144/ %s | tile-opt --plan-warps | FileCheck %s --check-prefix=LONGEST
// RUN: sed 's/SIZE/262144/; s/target =/knobs = {cluster = 16}, &/' %s | tile-opt --plan-warps \
// RUN:   | FileCheck %s --check-prefix=SIXTEEN
// RUN: sed 's/SIZE/32768/; s/sm_90a/sm_80/' %s | tile-opt --plan-warps \
// RUN:   | FileCheck %s --check-prefix=ALONE

// SHORT: knobs = {cluster = 1 : i64, warps = 1 : i64}
// MIDDLE: knobs = {cluster = 1 : i64, resident = 0 : i64, warps = 8 : i64}
// LONG: knobs = {cluster = 8 : i64, resident = 0 : i64, warps = 8 : i64}
// LONGEST: alternatives = {cluster = array<i64: 4, 16>,
// LONGEST-SAME: knobs = {cluster = 8 : i64, resident = 0 : i64, warps = 8 : i64}
// SIXTEEN: knobs = {cluster = 16 : i64, resident = 0 : i64, warps = 4 : i64}
// ALONE: knobs = {cluster = 1 : i64, resident = 0 : i64, warps = 16 : i64}

!t = tensor<SIZExf32>
tile.kernel "k" attributes {target = "sm_90a"} {
  %n = tile.argument "N" : i64
  %x = tile.tensor "x" [%n] : <1, f32>
  tile.grid () {
    %zero = tile.constant 0.0 : f32
    %v = tile.load %x[%n to %n along 0] : <1, f32> -> !t
    %s = tile.reduce (%v) from (%zero) axis 0 : (!t, f32) -> tensor<1xf32> {
    ^bb0(%left: f32, %right: f32):
      tile.yield %left : f32
    }
    %w = tile.map sub(%v, %s) : (!t, tensor<1xf32>) -> !t
    tile.print ["", ""] (%w) : !t
  }
}
