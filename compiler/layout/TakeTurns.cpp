// Warp groups that start their products at the same time also do their element-wise work at the
// same time, and the tensor cores then idle. Made to start them in turn, each group computes while
// another's products run.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/Scratch.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

/// The first start of the products that a rotated trip has in flight at this wait.
Operation *firstStartBefore(MmaWaitOp wait) {
  Operation *first = nullptr;
  bool blocked = false;
  for (Operation *op = wait->getPrevNode(); op; op = op->getPrevNode()) {
    // A group that met a barrier while it had the turn would wait for one that waits for the turn.
    blocked |= isControlFlow(op) || isa<BarrierOp>(op) || scratchBytes(op) > 0;
    if (isa<MmaStartOp>(op) && blocked)
      return nullptr;
    if (isa<MmaStartOp>(op))
      first = op;
  }
  return first;
}

} // namespace

LogicalResult takeTurns(KernelOp kernel) {
  Settings settings(kernel);
  if (settings.knob("overlap") != 2 || settings.warps() <= warpsPerGroup ||
      settings.producerWarps() == 0)
    return success();
  kernel.walk([](MmaWaitOp wait) {
    bool isRotated = wait.getPending() > 0 && wait.getNumResults() > 0;
    Operation *first = isRotated ? firstStartBefore(wait) : nullptr;
    if (!first)
      return;
    OpBuilder builder(first);
    TurnWaitOp::create(builder, first->getLoc());
    builder.setInsertionPoint(wait);
    TurnPassOp::create(builder, wait.getLoc());
    remark(first) << "the warp groups take turns at the tensor cores";
  });
  return success();
}

} // namespace tile
