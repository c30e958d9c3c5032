#include "compiler/Passes.h"
#include "compiler/analysis/Slice.h"
#include "compiler/transforms/Rewriting.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace tile {
namespace {

Value beforeBroadcast(Value value) {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  return broadcast ? broadcast.getSource() : value;
}

/// Computes on the small tiles, and broadcasts the result.
LogicalResult sinkBroadcast(MapOp op, PatternRewriter &rewriter) {
  auto inputs = llvm::map_to_vector(op.getInputs(), beforeBroadcast);
  if (llvm::equal(inputs, op.getInputs()))
    return failure();
  TileBuilder builder(op, rewriter.getListener());
  Value small = builder.typedMap(op.getFn(), inputs, dtypeOf(op.getType()), op.getFast());
  rewriter.replaceOp(op, builder.broadcast(small, shapeOf(op.getType())));
  return success();
}

template <typename RearrangeOp>
LogicalResult rearrangeSplat(RearrangeOp op, PatternRewriter &rewriter) {
  Value scalar = beforeBroadcast(op.getSource());
  if (!shapeOf(scalar).empty())
    return failure();
  rewriter.replaceOp(
      op, TileBuilder(op, rewriter.getListener()).broadcast(scalar, shapeOf(op.getType())));
  return success();
}

/// Indices, masks and pads broadcast by themselves, and say more about the access when small.
template <typename ReadOp>
LogicalResult narrowReadOperands(ReadOp op, PatternRewriter &rewriter) {
  if (std::optional<Scalar> pad = op.getPad() ? splatOf(op.getPad()) : std::nullopt;
      pad && pad->bits == 0) {
    rewriter.modifyOpInPlace(op, [&] { op.getPadMutable().clear(); });
    return success();
  }
  for (OpOperand &operand : op->getOpOperands().drop_front())
    if (Value small = beforeBroadcast(operand.get()); small != operand.get()) {
      rewriter.modifyOpInPlace(op, [&] { operand.set(small); });
      return success();
    }
  return failure();
}

LogicalResult dropZeroAccumulator(MmaOp op, PatternRewriter &rewriter) {
  std::optional<Scalar> start = op.getAcc() ? splatOf(op.getAcc()) : std::nullopt;
  if (!start || start->bits != 0)
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getAccMutable().clear(); });
  return success();
}

/// `acc += mma(a, b)` is `mma(a, b, acc)`. Only a loop's variable or another product is taken as
/// the accumulator: anything else is cheaper to add afterwards.
LogicalResult accumulateInProduct(MapOp op, PatternRewriter &rewriter) {
  if (op.getFn() != Fn::Add)
    return failure();
  for (int side : {1, 0}) {
    auto mma = op.getInputs()[side].getDefiningOp<MmaOp>();
    Value other = op.getInputs()[1 - side];
    if (!mma || mma.getAcc() || !mma->hasOneUse() || mma->getBlock() != op->getBlock() ||
        other.getType() != mma.getType() ||
        !(isa<BlockArgument>(other) || other.getDefiningOp<MmaOp>()))
      continue;
    rewriter.replaceOp(op, MmaOp::create(rewriter, mma.getLoc(), mma.getType(), mma.getA(),
                                         mma.getB(), other, mma.getFast()));
    return success();
  }
  return failure();
}

LogicalResult inlineDecidedBranch(scf::IfOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> condition = constantIntOf(op.getCondition());
  if (!condition)
    return failure();
  Region &taken = *condition ? op.getThenRegion() : op.getElseRegion();
  SmallVector<Value> results;
  if (!taken.empty()) {
    Operation *yield = taken.front().getTerminator();
    results = yield->getOperands();
    rewriter.eraseOp(yield);
    rewriter.inlineBlockBefore(&taken.front(), op);
  }
  rewriter.replaceOp(op, results);
  return success();
}

} // namespace

Value shiftedBound(BelowOp below, Value bound, int64_t axis, Value start, TileBuilder &builder) {
  Value weight = builder.index(below.getWeights()[axis]);
  // The clamp changes no element, and keeps the subtraction from overflowing.
  auto [least, greatest] = below.getBoundRange();
  bound = builder.map(Fn::Max, {bound, builder.index(least)});
  bound = builder.map(Fn::Min, {bound, builder.index(greatest)});
  return builder.map(Fn::Sub, {bound, builder.map(Fn::Mul, {weight, start})});
}

void rewriteAndSimplify(KernelOp kernel, RewritePatternSet &&patterns) {
  patterns.add(sinkBroadcast)
      .add(rearrangeSplat<ReshapeOp>)
      .add(rearrangeSplat<PermuteOp>)
      .add(narrowReadOperands<LoadOp>)
      .add(narrowReadOperands<ExtractOp>)
      .add(dropZeroAccumulator)
      .add(accumulateInProduct)
      .add(inlineDecidedBranch);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // Stopping short of a fixed point leaves a kernel that is just as right.
  (void)applyPatternsGreedily(kernel, std::move(patterns), config);

  IRRewriter rewriter(kernel.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
  removeDeadCode(kernel.getRegion());
}

LogicalResult simplify(KernelOp kernel) {
  rewriteAndSimplify(kernel, RewritePatternSet(kernel.getContext()));
  return success();
}

} // namespace tile
