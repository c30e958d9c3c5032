#include "compiler/analysis/Slice.h"
#include "compiler/analysis/Carried.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tile {
namespace {

/// Ops that only hold other ops, and are needed as far as those are.
bool isContainer(Operation *op) { return isControlFlow(op) || isa<KernelOp, GridOp, RolesOp>(op); }

} // namespace

void Slice::add(Operation *op) {
  markOp(op);
  drain();
}

void Slice::add(Value value) {
  markValue(value);
  drain();
}

void Slice::markValue(Value value) {
  if (values.insert(value).second)
    pending.push_back(value);
}

void Slice::markOp(Operation *op) {
  if (isa<ModuleOp>(op) || !ops.insert(op).second)
    return;
  if (isControlFlow(op)) {
    for (Value operand : controlOperands(op))
      markValue(operand);
  } else {
    for (Value operand : op->getOperands())
      markValue(operand);
  }
  if (!isContainer(op))
    for (Region &region : op->getRegions())
      for (Operation &inner : region.front())
        markOp(&inner);
  markOp(op->getParentOp());
}

void Slice::drain() {
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    markOp(value.getDefiningOp() ? value.getDefiningOp() : value.getParentRegion()->getParentOp());
    if (std::optional<Carried> variable = carriedBy(value)) {
      for (OpOperand *source : variable->sources)
        markValue(source->get());
      for (Value target : variable->targets)
        markValue(target);
    }
  }
}

void Slice::prune(Region &region) const {
  SmallVector<Operation *> dead;
  SmallVector<std::pair<Operation *, BitVector>> deadOperands;
  SmallVector<Operation *> controlFlow;
  region.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!contains(op) && !op->hasTrait<OpTrait::IsTerminator>()) {
      dead.push_back(op);
      return WalkResult::skip();
    }
    BitVector unused(op->getNumOperands());
    for (OpOperand &operand : op->getOpOperands())
      if (Value target = targetOf(operand))
        unused[operand.getOperandNumber()] = !contains(target);
    if (unused.any())
      deadOperands.emplace_back(op, unused);
    if (isControlFlow(op))
      controlFlow.push_back(op);
    return WalkResult::advance();
  });

  for (auto &[op, unused] : deadOperands)
    op->eraseOperands(unused);
  for (Operation *op : dead)
    op->dropAllReferences();
  for (Operation *op : dead)
    op->erase();

  IRRewriter rewriter(region.getContext());
  for (Operation *op : controlFlow) {
    for (Region &inner : op->getRegions())
      for (Block &block : inner)
        block.eraseArguments([&](BlockArgument argument) {
          return !contains(argument) && !(isa<scf::ForOp>(op) && argument.getArgNumber() == 0);
        });
    BitVector unused(op->getNumResults());
    for (OpResult result : op->getResults())
      unused[result.getResultNumber()] = !contains(result);
    if (unused.any())
      rewriter.eraseOpResults(op, unused);
  }
}

void removeDeadCode(Region &region) {
  Slice live;
  region.walk([&](Operation *op) {
    if (!isContainer(op) && !op->hasTrait<OpTrait::IsTerminator>() && !wouldOpBeTriviallyDead(op))
      live.add(op);
    // An empty grid must stay, since it ends the kernel.
    if (isa<GridOp>(op))
      live.add(op);
  });
  live.prune(region);
}

} // namespace tile
