// Works out where an access will go at another trip of a loop, or at another grid point.
#pragma once

#include "dialect/Ops.h"

#include "mlir/IR/Dominance.h"

namespace tile {

class Lookahead {
public:
  /// `counter` is a loop's index, or the block's.
  explicit Lookahead(mlir::Value counter);

  /// Whether the op's operands change with the counter, and follow from it by arithmetic alone.
  bool canPredict(mlir::Operation *op);
  /// Emits the operands that such an op has when the counter is `value`.
  llvm::SmallVector<mlir::Value> operandsAt(mlir::Operation *op, mlir::Value value,
                                            mlir::OpBuilder &builder);

private:
  enum class Kind : uint8_t { Fixed, Predictable, Unknown };

  Kind kindOf(mlir::ValueRange values, int depth);
  mlir::Value repeat(mlir::Value value, mlir::IRMapping &mapping, mlir::OpBuilder &builder);

  mlir::Value counter;
  /// What is defined before this op can be used as it is.
  mlir::Operation *origin;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, Kind> kinds;
};

} // namespace tile
