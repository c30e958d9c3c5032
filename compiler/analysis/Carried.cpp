#include "compiler/analysis/Carried.h"

using namespace mlir;

namespace tile {
namespace {

OpOperand *terminatorOperand(Region &region, unsigned index) {
  return &region.front().getTerminator()->getOpOperand(index);
}

} // namespace

std::optional<Carried> carriedBy(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned index = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (value == loop.getInductionVar())
      return std::nullopt;
    index -= argument ? 1 : 0;
    return Carried{{&loop.getInitArgsMutable()[index], terminatorOperand(loop.getRegion(), index)},
                   {loop.getRegionIterArg(index), loop.getResult(index)}};
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return Carried{{terminatorOperand(branch.getThenRegion(), index),
                    terminatorOperand(branch.getElseRegion(), index)},
                   {value}};
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop)
    return std::nullopt;
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return Carried{{&loop->getOpOperand(index), terminatorOperand(loop.getAfter(), index)},
                   {value}};
  return Carried{{terminatorOperand(loop.getBefore(), index + 1)},
                 {loop.getAfterArguments()[index], loop.getResult(index)}};
}

Value targetOf(OpOperand &operand) {
  Operation *user = operand.getOwner();
  unsigned index = operand.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopRegionIterArg(&operand);
  if (auto loop = dyn_cast<scf::WhileOp>(user))
    return loop.getBeforeArguments()[index];
  if (isa<scf::ConditionOp>(user))
    return index ? user->getParentOp()->getResult(index - 1) : Value();
  if (!isa<scf::YieldOp>(user))
    return {};
  if (auto loop = dyn_cast<scf::WhileOp>(user->getParentOp()))
    return loop.getBeforeArguments()[index];
  return user->getParentOp()->getResult(index);
}

SmallVector<Value, 3> controlOperands(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.getCondition()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  return {};
}

int loopDepth(Operation *op) {
  int depth = 0;
  while ((op = op->getParentOp()))
    depth += isLoop(op);
  return depth;
}

} // namespace tile
