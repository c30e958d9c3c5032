// The part of a kernel that some ops need: their operands, the control flow around them, and so on.
#pragma once

#include "dialect/Ops.h"

namespace tile {

class Slice {
public:
  void add(mlir::Operation *op);
  void add(mlir::Value value);

  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  bool contains(mlir::Value value) const { return values.contains(value); }
  const llvm::DenseSet<mlir::Operation *> &operations() const { return ops; }

  /// Erases all else in the region, the variables of loops and branches included.
  void prune(mlir::Region &region) const;

private:
  void markOp(mlir::Operation *op);
  void markValue(mlir::Value value);
  void drain();

  llvm::DenseSet<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Value> values;
  llvm::SmallVector<mlir::Value> pending;
};

/// Erases what has no effect on memory or output.
void removeDeadCode(mlir::Region &region);

} // namespace tile
