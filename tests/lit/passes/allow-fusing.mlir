// RUN: tile-opt %s --allow-fusing | FileCheck %s

!t = tensor<64x64xf32>
tile.kernel "k" flat {
  %s = tile.argument "s" : f32
  %x = tile.broadcast %s : f32 to !t

  // CHECK: tile.map mul({{.*}}) fast
  %once = tile.map mul(%x, %s) : (!t, f32) -> !t
  %sum = tile.map add(%once, %x) : (!t, !t) -> !t

  // CHECK: tile.map mul({{.*}}) :
  %twice = tile.map mul(%sum, %s) : (!t, f32) -> !t
  %top = tile.map max(%twice, %x) : (!t, !t) -> !t
  %below = tile.map sub(%twice, %top) : (!t, !t) -> !t

  // CHECK: tile.map mul({{.*}}) :
  %again = tile.map mul(%below, %s) : (!t, f32) -> !t
  %exponent = tile.map sub(%again, %top) : (!t, !t) -> !t
  %e = tile.map exp(%exponent) : (!t) -> !t

  // CHECK: tile.map mul({{.*}}) fast
  %scores = tile.mma %e, %e : (!t, !t) -> !t
  %scaled = tile.map mul(%scores, %s) : (!t, f32) -> !t
  %shifted = tile.map sub(%scaled, %top) : (!t, !t) -> !t
  %weights = tile.map exp2(%shifted) : (!t) -> !t
}
