// RUN: tile-opt %s --fold-scale | FileCheck %s
// RUN: grep -v '^ *tile.assume' %s | tile-opt --fold-scale | FileCheck %s --check-prefix=ANY

// CHECK: %[[S:.*]] = tile.mma
// CHECK: %[[TOP:.*]] = tile.reduce (%[[S]])
// CHECK: tile.map mul(%[[TOP]]
// CHECK: %[[X:.*]] = tile.map fma(%[[S]]
// CHECK: tile.map exp2(%[[X]])

// A scale of unknown sign stays where it is.
// ANY: %[[SCALED:.*]] = tile.map mul
// ANY: tile.reduce (%[[SCALED]])

!t = tensor<8x8xf32>
tile.kernel "k" {
  %scale = tile.argument "scale" : f32
  %zero = tile.constant 0.0 : f32
  %low = tile.constant 0xFF800000 : f32
  %positive = tile.map lt(%zero, %scale) : (f32, f32) -> i1
  tile.assume %positive
  tile.grid () {
    %a = tile.broadcast %scale : f32 to !t
    %p = tile.mma %a, %a : (!t, !t) -> !t
    %s = tile.map mul(%p, %scale) : (!t, f32) -> !t
    %top = tile.reduce (%s) from (%low) axis 1 commutative : (!t, f32) -> tensor<8x1xf32> {
    ^bb0(%left: f32, %right: f32):
      %max = tile.map max(%left, %right) : (f32, f32) -> f32
      tile.yield %max : f32
    }
    %d = tile.map sub(%s, %top) : (!t, tensor<8x1xf32>) -> !t
    %e = tile.map exp(%d) fast : (!t) -> !t
    tile.print ["", ""] (%e) : !t
  }
}
