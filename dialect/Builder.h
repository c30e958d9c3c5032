// Builds element-wise ops, working out their result types.
#pragma once

#include "dialect/Ops.h"

namespace tile {

class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit TileBuilder(mlir::Operation *op, Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener) {}

  mlir::Value constant(Scalar value) { return ConstantOp::create(*this, value); }
  mlir::Value index(int64_t value) { return constant(Scalar::fromInt(DType::I64, value)); }

  mlir::Value map(Fn fn, mlir::ValueRange inputs, bool fast = false) {
    return typedMap(fn, inputs, isComparison(fn) ? DType::Bool : dtypeOf(inputs.back()), fast);
  }
  mlir::Value convert(mlir::Value value, DType to) { return typedMap(Fn::Cast, value, to, false); }

  mlir::Value typedMap(Fn fn, mlir::ValueRange inputs, DType result, bool fast) {
    return createOrFold<MapOp>(valueType(getContext(), broadcastShape(inputs), result), fn, inputs,
                               fast);
  }

  mlir::Value broadcast(mlir::Value value, llvm::ArrayRef<int64_t> shape) {
    return createOrFold<BroadcastOp>(valueType(getContext(), shape, dtypeOf(value)), value);
  }
};

/// The op that defines `value`, if that applies `fn`.
inline MapOp definingMap(mlir::Value value, Fn fn) {
  auto map = value.getDefiningOp<MapOp>();
  return map && map.getFn() == fn ? map : MapOp();
}

/// The value of a scalar constant, or of a tile filled with one.
inline std::optional<Scalar> splatOf(mlir::Value value) {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  return constantOf(broadcast ? broadcast.getSource() : value);
}

} // namespace tile
