// RUN: tile-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

// expected-error @+1 {{must end in a grid}}
tile.kernel "k" {
  %n = tile.argument "N" : i64
}

// -----
tile.kernel "k" {
  // expected-error @+1 {{makes a tile outside the grid}}
  %i = tile.iota : tensor<4xi64>
  tile.grid () { ^bb0: }
}

// -----
tile.kernel "k" flat {
  // expected-error @+1 {{needs one extent for each axis}}
  %x = tile.tensor "x" [] : <1, f32>
}

// -----
tile.kernel "k" flat {
  // expected-error @+1 {{has no axis 0}}
  %x = tile.tensor "x" [] {unit_axis = 0} : <0, f32>
}

// -----
tile.kernel "k" {
  %n = tile.argument "N" : i64
  // expected-error @+1 {{needs one i64 argument for each extent}}
  tile.grid (%n) { ^bb0: }
}

// -----
// expected-error @+1 {{one piece of text more than it has values}}
tile.print ["a", "b"]

// -----
%x = "make"() : () -> f32
// expected-error @+1 {{needs a condition of bools}}
tile.assert %x, "no" : f32

// -----
// expected-error @+1 {{gives integers along one axis}}
%i = tile.iota : tensor<4xf32>

// -----
%n = "make"() : () -> i64
// expected-error @+1 {{needs one weight for each axis}}
%m = tile.below [1], %n : tensor<4x4xi1>

// -----
%x = "make"() : () -> f32
// expected-error @+1 {{unknown function 'frobnicate'}}
%y = tile.map frobnicate(%x) : (f32) -> f32

// -----
%x = "make"() : () -> f32
// expected-error @+1 {{needs 2 operands}}
%y = tile.map add(%x) : (f32) -> f32

// -----
%x, %h = "make"() : () -> (f32, f16)
// expected-error @+1 {{operands of different element types}}
%y = tile.map add(%x, %h) : (f32, f16) -> f32

// -----
%x = "make"() : () -> f8E5M2
// expected-error @+1 {{is not defined on e5m2}}
%y = tile.map neg(%x) : (f8E5M2) -> f8E5M2

// -----
%x = "make"() : () -> f32
// expected-error @+1 {{cannot change the width}}
%y = tile.map bitcast(%x) : (f32) -> i64

// -----
%x = "make"() : () -> f32
// expected-error @+1 {{wrong element type in its result}}
%y = tile.map lt(%x, %x) : (f32, f32) -> f32

// -----
%a, %b = "make"() : () -> (tensor<4xf32>, tensor<8xf32>)
// expected-error @+1 {{operands that do not broadcast to its result}}
%y = tile.map add(%a, %b) : (tensor<4xf32>, tensor<8xf32>) -> tensor<8xf32>

// -----
%a = "make"() : () -> tensor<4x8xf16>
// expected-error @+1 {{needs [M, K] and [K, N]}}
%c = tile.mma %a, %a : (tensor<4x8xf16>, tensor<4x8xf16>) -> tensor<4x8xf32>

// -----
%a, %b = "make"() : () -> (tensor<8x8xf16>, tensor<8x8xbf16>)
// expected-error @+1 {{operands of different element types}}
%c = tile.mma %a, %b : (tensor<8x8xf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>

// -----
%a = "make"() : () -> tensor<8x8xf16>
// expected-error @+1 {{wrong accumulator type}}
%c = tile.mma %a, %a : (tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>

// -----
%x, %z = "make"() : () -> (tensor<4xf32>, f32)
// expected-error @+1 {{needs one result for each input}}
tile.reduce (%x) from (%z) axis 0 : (tensor<4xf32>, f32) -> () {
  tile.yield %z : f32
}

// -----
%x, %z = "make"() : () -> (tensor<4xf32>, f32)
// expected-error @+1 {{has no axis 1}}
%s = tile.scan (%x) from (%z) axis 1 : (tensor<4xf32>, f32) -> tensor<4xf32> {
  tile.yield %z : f32
}

// -----
%x, %z = "make"() : () -> (tensor<4xf32>, f32)
// expected-error @+1 {{inputs, identities and results that do not match}}
%s = tile.reduce (%x) from (%z) axis 0 : (tensor<4xf32>, f32) -> tensor<4xf32> {
  tile.yield %z : f32
}

// -----
%x, %z = "make"() : () -> (tensor<4xf32>, f32)
// expected-error @+1 {{a body from two sets of elements to one}}
%s = tile.reduce (%x) from (%z) axis 0 : (tensor<4xf32>, f32) -> tensor<1xf32> {
  tile.yield %z : f32
}

// -----
%x, %z = "make"() : () -> (tensor<4xf32>, f32)
// expected-error @+1 {{a body of scalar arithmetic}}
%s = tile.reduce (%x) from (%z) axis 0 : (tensor<4xf32>, f32) -> tensor<1xf32> {
^bb0(%left: f32, %right: f32):
  tile.print ["here"]
  tile.yield %left : f32
}

// -----
%x = "make"() : () -> tensor<4xf32>
// expected-error @+1 {{a source that does not broadcast}}
%y = tile.broadcast %x : tensor<4xf32> to tensor<8xf32>

// -----
%x = "make"() : () -> tensor<4xf32>
// expected-error @+1 {{keep the type and the number of elements}}
%y = tile.reshape %x : tensor<4xf32> to tensor<2x3xf32>

// -----
%x = "make"() : () -> tensor<4xf32>
// expected-error @+1 {{keep the type and the shape}}
%y = tile.convert %x : tensor<4xf32> to tensor<2x2xf32>

// -----
%x = "make"() : () -> tensor<2x4xf32>
// expected-error @+1 {{needs each axis once}}
%y = tile.permute %x [0, 0] : tensor<2x4xf32> to tensor<2x2xf32>

// -----
%x = "make"() : () -> tensor<2x4xf32>
// expected-error @+1 {{wrong result type}}
%y = tile.permute %x [1, 0] : tensor<2x4xf32> to tensor<2x4xf32>

// -----
%x = "make"() : () -> tensor<4xf32>
// expected-error @+1 {{two tiles that both have axis 1}}
%y = tile.concat %x, %x axis 1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>

// -----
%x = "make"() : () -> tensor<4xf32>
// expected-error @+1 {{do not join to its result}}
%y = tile.concat %x, %x axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>

// -----
%t = "make"() : () -> !tile.memory<1, f32>
// expected-error @+1 {{one index for each axis}}
%y = tile.load %t[] : <1, f32> -> f32

// -----
%t, %i = "make"() : () -> (!tile.memory<1, f32>, tensor<4xi32>)
// expected-error @+1 {{i64 indices that broadcast}}
%y = tile.load %t[%i : tensor<4xi32>] : <1, f32> -> tensor<4xf32>

// -----
%t, %i = "make"() : () -> (!tile.memory<2, f32>, i64)
// expected-error @+1 {{a tile axis of its own for each span}}
%y = tile.load %t[%i to %i along 0, %i to %i along 0] : <2, f32> -> tensor<4xf32>

// -----
%t, %i = "make"() : () -> (!tile.memory<1, f32>, i64)
// expected-error @+1 {{a mask of bools}}
%y = tile.load %t[%i] mask(%i : i64) : <1, f32> -> f32

// -----
%t, %i = "make"() : () -> (!tile.memory<1, f32>, i64)
// expected-error @+1 {{values that do not match its source}}
tile.store %t[%i], %i : <1, f32>, i64

// -----
%t, %i = "make"() : () -> (!tile.memory<1, i64>, i64)
// expected-error @+1 {{an expected value for cas, and only then}}
%old = tile.atomic cas %t[%i], %i : <1, i64>, i64 -> i64

// -----
%t, %i = "make"() : () -> (!tile.memory<1, i64>, i64)
// expected-error @+1 {{old values of the type of the new ones}}
%old = tile.atomic add %t[%i], %i : <1, i64>, i64 -> i32

// -----
tile.kernel "k" flat {
  %ring = tile.ring []
  // expected-error @+1 {{one matrix for each member of its ring}}
  %a = tile.ring_take %ring : !tile.shared<8 x 64, f16, inner 1, swizzle 128>
}

// -----
tile.kernel "k" flat {
  %ring = tile.ring []
  tile.roles producer {
    // expected-error @+1 {{is in the producer, which releases no slot}}
    %a = tile.ring_take %ring : !tile.shared<8 x 64, f16, inner 1, swizzle 128>
  } consumer {
  }
}

// -----
// expected-error @+1 {{malformed layout}}
%x = "make"() : () -> tensor<4xf32, #tile.layout<"q4">>
