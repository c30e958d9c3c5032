// Values that pass through structured control flow.
#pragma once

#include "dialect/Ops.h"

namespace tile {

/// One variable of a loop or a branch: the operands that set it, and the values that read it.
struct Carried {
  llvm::SmallVector<mlir::OpOperand *, 2> sources;
  llvm::SmallVector<mlir::Value, 2> targets;
};

inline bool isControlFlow(mlir::Operation *op) {
  return llvm::isa<mlir::scf::ForOp, mlir::scf::IfOp, mlir::scf::WhileOp>(op);
}

inline bool isLoop(mlir::Operation *op) {
  return llvm::isa<mlir::scf::ForOp, mlir::scf::WhileOp>(op);
}

/// Whether it is the loop of a persistent block over its grid points.
inline bool isPointLoop(mlir::Operation *op) {
  auto loop = llvm::dyn_cast<mlir::scf::ForOp>(op);
  return loop && loop.getLowerBound().getDefiningOp<BlockIndexOp>();
}

/// The variable that `value` reads, if it reads one.
std::optional<Carried> carriedBy(mlir::Value value);
/// A value that reads the variable which `operand` sets, or null if it sets none.
mlir::Value targetOf(mlir::OpOperand &operand);
/// The scalars that decide how often the op's regions run.
llvm::SmallVector<mlir::Value, 3> controlOperands(mlir::Operation *op);
/// How many loops hold `op`.
int loopDepth(mlir::Operation *op);

} // namespace tile
