// RUN: tile-opt %s --compare-draws | FileCheck %s
// RUN: sed 's/ 8 : ui32/ 7 : ui32/; s/0x33800000/0x33000000/' %s | tile-opt --compare-draws \
// RUN:   | FileCheck %s --check-prefix=ROUNDED

// CHECK: %[[WORDS:.*]] = tile.load
// CHECK-NOT: tensor<64xf32>
// CHECK: tile.map le(%{{.*}}, %[[WORDS]])
// CHECK-NOT: tensor<64xf32>

// An f32 does not hold 25 bits.
// ROUNDED: tile.map lt({{.*}}) : (f32, tensor<64xf32>)

tile.kernel "k" {
  %n = tile.argument "N" : i64
  %chance = tile.argument "chance" : f32
  %x = tile.tensor "x" [%n] {unit_axis = 0, alignment = 16} : <1, ui32>
  %shift = tile.constant 8 : ui32
  %step = tile.constant 0x33800000 : f32
  tile.grid () {
    %words = tile.load %x[%n to %n along 0] : <1, ui32> -> tensor<64xui32>
    %top = tile.map shr(%words, %shift) : (tensor<64xui32>, ui32) -> tensor<64xui32>
    %real = tile.map cast(%top) : (tensor<64xui32>) -> tensor<64xf32>
    %draws = tile.map mul(%real, %step) : (tensor<64xf32>, f32) -> tensor<64xf32>
    %kept = tile.map lt(%chance, %draws) : (f32, tensor<64xf32>) -> tensor<64xi1>
    tile.print ["", ""] (%kept) : tensor<64xi1>
  }
}
