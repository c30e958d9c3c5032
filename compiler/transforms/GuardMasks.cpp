// In a loop over tiles, a linear mask cuts only the few tiles at an edge. One scalar test finds the
// others, and a branch that all threads take together skips the mask there.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// Below this many elements, the branch costs as much as the mask.
constexpr int64_t smallestGuarded = 2048;
constexpr size_t maxTerms = 16;

/// Collects the terms of a conjunction of linear masks and scalars.
bool collectTerms(Value mask, SmallVectorImpl<Value> &terms) {
  if (terms.size() > maxTerms)
    return false;
  if (auto below = mask.getDefiningOp<BelowOp>();
      below ? !below.getJust() : shapeOf(mask).empty()) {
    terms.push_back(mask);
    return true;
  }
  if (isa_and_present<ReshapeOp, BroadcastOp>(mask.getDefiningOp()))
    return collectTerms(mask.getDefiningOp()->getOperand(0), terms);
  MapOp both = definingMap(mask, Fn::And);
  return both && collectTerms(both.getInputs()[0], terms) &&
         collectTerms(both.getInputs()[1], terms);
}

/// A select that keeps a whole tile where a linear mask holds.
bool isLinearSelect(MapOp op, SmallVectorImpl<Value> &terms) {
  SmallVector<Value> own;
  if (!op || op.getFn() != Fn::Select || op.getInputs()[1].getType() != op.getType() ||
      !collectTerms(op.getInputs()[0], own))
    return false;
  terms.append(own);
  return true;
}

/// Copies the mask's tile ops to the builder's position, so that only edge tiles compute them.
Value cloneMask(Value mask, TileBuilder &builder) {
  if (shapeOf(mask).empty())
    return mask;
  IRMapping operands;
  for (Value operand : mask.getDefiningOp()->getOperands())
    operands.map(operand, cloneMask(operand, builder));
  return builder.clone(*mask.getDefiningOp(), operands)->getResult(0);
}

/// `chain` runs from the last select back to the first.
void guard(ArrayRef<MapOp> chain, ArrayRef<Value> terms) {
  MapOp last = chain.front();
  TileBuilder builder(last);
  Value whole = builder.constant(Scalar::fromBool(true));
  for (Value term : terms) {
    if (auto below = term.getDefiningOp<BelowOp>())
      term = builder.map(Fn::Lt, {builder.index(below.getSumRange().second), below.getBound()});
    whole = builder.map(Fn::And, {whole, term});
  }
  Value value = MapOp(chain.back()).getInputs()[1];
  auto branch = scf::IfOp::create(builder, last.getType(), whole, /*withElseRegion=*/true);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, value);
  builder.setInsertionPointToStart(branch.elseBlock());
  for (MapOp select : llvm::reverse(chain)) {
    OperandRange inputs = select.getInputs();
    value = builder.map(Fn::Select, {cloneMask(inputs[0], builder), value, inputs[2]});
  }
  scf::YieldOp::create(builder, value);
  last.replaceAllUsesWith(branch.getResult(0));
  remark(last) << "the mask is applied to edge tiles only";
}

} // namespace

LogicalResult guardMasks(KernelOp kernel) {
  SmallVector<MapOp> selects;
  kernel.walk([&](MapOp op) {
    if (op.getFn() == Fn::Select && loopDepth(op) > 0 &&
        elementCount(shapeOf(op.getType())) >= smallestGuarded)
      selects.push_back(op);
  });
  llvm::DenseSet<Operation *> guarded;
  for (MapOp last : llvm::reverse(selects)) {
    SmallVector<MapOp> chain;
    SmallVector<Value> terms;
    MapOp op = last;
    while (!guarded.contains(op) && isLinearSelect(op, terms)) {
      chain.push_back(op);
      guarded.insert(op);
      Value kept = op.getInputs()[1];
      op = kept.hasOneUse() ? kept.getDefiningOp<MapOp>() : MapOp();
    }
    if (!chain.empty())
      guard(chain, terms);
  }
  return guarded.empty() ? success() : simplify(kernel);
}

} // namespace tile
