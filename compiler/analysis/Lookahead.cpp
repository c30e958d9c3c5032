#include "compiler/analysis/Lookahead.h"

using namespace mlir;

namespace tile {
namespace {

/// A longer chain of arithmetic is not worth doing twice.
constexpr int maxDepth = 32;

} // namespace

Lookahead::Lookahead(Value counter)
    : counter(counter), origin(counter.getDefiningOp() ? counter.getDefiningOp()
                                                       : counter.getParentBlock()->getParentOp()) {
  kinds[counter] = Kind::Predictable;
}

Lookahead::Kind Lookahead::kindOf(ValueRange values, int depth) {
  Kind worst = Kind::Fixed;
  for (Value value : values) {
    if (dominance.properlyDominates(value, origin))
      continue;
    if (!kinds.contains(value)) {
      Operation *op = value.getDefiningOp();
      bool isArithmetic = op && op != origin && op->getNumRegions() == 0 && isPure(op) &&
                          !isa<MmaOp, ExternOp>(op) && depth < maxDepth;
      Kind kind = isArithmetic ? kindOf(op->getOperands(), depth + 1) : Kind::Unknown;
      kinds[value] = kind;
    }
    worst = std::max(worst, kinds[value]);
  }
  return worst;
}

bool Lookahead::canPredict(Operation *op) {
  return kindOf(op->getOperands(), 0) == Kind::Predictable;
}

Value Lookahead::repeat(Value value, IRMapping &mapping, OpBuilder &builder) {
  if (!mapping.contains(value) && !dominance.properlyDominates(value, origin)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      repeat(operand, mapping, builder);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

SmallVector<Value> Lookahead::operandsAt(Operation *op, Value value, OpBuilder &builder) {
  IRMapping mapping;
  mapping.map(counter, value);
  return llvm::map_to_vector(op->getOperands(),
                             [&](Value operand) { return repeat(operand, mapping, builder); });
}

} // namespace tile
