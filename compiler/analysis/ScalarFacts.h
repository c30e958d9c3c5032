// What is known of a kernel's scalars before it runs: ranges, divisors and signs.
#pragma once

#include "dialect/Ops.h"

namespace tile {

class ScalarFacts {
public:
  /// Inclusive. Wide enough that sums and products of 64-bit bounds cannot overflow.
  struct Range {
    __int128 low;
    __int128 high;

    bool within(__int128 least, __int128 most) const { return low >= least && high <= most; }
  };

  /// Of an integer scalar.
  Range range(mlir::Value value) { return facts(value, 0).range; }
  /// A power of two that divides the integer scalar.
  int64_t divisor(mlir::Value value) { return int64_t{1} << facts(value, 0).lowZeros; }

  bool isNonNegative(mlir::Value value) { return range(value).low >= 0; }
  bool fitsInt32(mlir::Value value) { return range(value).within(INT32_MIN, INT32_MAX); }

private:
  struct Facts {
    Range range;
    int lowZeros = 0;
  };

  Facts facts(mlir::Value value, int depth);
  Facts derive(mlir::Value value, int depth);
  Facts deriveMap(MapOp op, int depth);

  llvm::DenseMap<mlir::Value, Facts> known;
};

/// An integer as the sum of another and a constant, which may wrap.
std::pair<mlir::Value, uint64_t> withoutConstants(mlir::Value value);

/// Whether a scalar is above zero, by its constant value or by a `require`.
bool isPositive(mlir::Value value);

} // namespace tile
