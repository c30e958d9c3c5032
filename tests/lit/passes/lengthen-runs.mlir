// RUN: sed s/ALIGNMENT/16/ %s | tile-opt --lengthen-runs --mlir-print-local-scope | FileCheck %s
// RUN: sed s/ALIGNMENT/8/ %s | tile-opt --lengthen-runs --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=HALF
// RUN: sed s/ALIGNMENT/4/ %s | tile-opt --lengthen-runs | FileCheck %s --check-prefix=NONE

// CHECK: tile.load {{.*}}r8 l4 r2">
// The load is not waited for until its first use.
// CHECK-NEXT: tile.broadcast
// CHECK-NEXT: tile.convert {{.*}}r2 l4 r8">>{{$}}
// CHECK-NEXT: tile.map add
// CHECK-NEXT: tile.convert {{.*}}r8 l4 r2">>{{$}}
// CHECK-NEXT: tile.store
// CHECK-NOT: tile.convert

// HALF: tile.load {{.*}}r4 l2:2 l2 r4">
// NONE-NOT: tile.convert

!t = tensor<64x64xf16, #tile.layout<"l8:4 r2 w4, r2 l4 r8">>
!mask = tensor<64x64xi1, #tile.layout<"l8:4 r2 w4, r2 l4 r8">>
tile.kernel "k" narrow flat {
  %n = tile.argument "N" : i64
  %f = tile.argument "f" : f16
  %zero = tile.constant 0 : i64
  %x = tile.tensor "x" [%n, %n] {unit_axis = 1, alignment = ALIGNMENT} : <2, f16>
  %t = tile.load %x[%zero to %n along 0, %zero to %n along 1] : <2, f16> -> !t
  %v = tile.broadcast %f : f16 to !t
  %sum = tile.map add(%t, %v) : (!t, !t) -> !t
  tile.store %x[%zero to %n along 0, %zero to %n along 1], %sum : <2, f16>, !t
  %less = tile.map lt(%v, %sum) : (!t, !t) -> !mask
  tile.store %x[%zero to %n along 0, %zero to %n along 1], %v mask(%less : !mask) : <2, f16>, !t
}
