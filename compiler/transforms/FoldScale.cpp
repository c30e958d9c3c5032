// The language lets a scale on a product move through `max` and into `exp`. Then a softmax over
// scores costs one fused multiply-add for each element, where it had a multiply, a subtraction and
// the multiply that turns `exp` into the hardware's `exp2`.
#include "compiler/Passes.h"
#include "compiler/analysis/ScalarFacts.h"
#include "compiler/transforms/Rewriting.h"

#include <numbers>

using namespace mlir;

namespace tile {
namespace {

struct Scaled {
  Value product;
  Value scale;
};

bool isMinusInfinity(Value value) {
  return constantOf(value) == Scalar::fromDouble(DType::F32, -HUGE_VAL);
}

/// A scale that is not positive would turn the order round, and -inf with it.
std::optional<Scaled> matchScaled(Value value) {
  MapOp multiply = definingMap(value, Fn::Mul);
  if (!multiply || dtypeOf(value) != DType::F32)
    return std::nullopt;
  for (int side : {0, 1}) {
    Scaled scaled{multiply.getInputs()[side], multiply.getInputs()[1 - side]};
    if (shapeOf(scaled.scale).empty() && isMaskedProduct(scaled.product) &&
        isPositive(scaled.scale))
      return scaled;
  }
  return std::nullopt;
}

LogicalResult scaleAfterMask(MapOp op, PatternRewriter &rewriter) {
  if (op.getFn() != Fn::Select)
    return failure();
  SmallVector<Value> inputs(op.getInputs());
  int kept = isMinusInfinity(inputs[1]) ? 2 : 1;
  std::optional<Scaled> scaled = matchScaled(inputs[kept]);
  if (!scaled || !isMinusInfinity(inputs[3 - kept]))
    return failure();
  TileBuilder builder(op, rewriter.getListener());
  inputs[kept] = scaled->product;
  rewriter.replaceOp(op, builder.map(Fn::Mul, {builder.map(Fn::Select, inputs), scaled->scale}));
  return success();
}

LogicalResult scaleAfterMax(ReduceOp op, PatternRewriter &rewriter) {
  std::optional<Scaled> scaled = matchScaled(op.getInputs()[0]);
  if (!scaled || !reducesWith(op, Fn::Max))
    return failure();
  // The identity stands in for padding, and must stay the least value when it is scaled.
  std::optional<Scalar> identity = constantOf(op.getIdentities()[0]);
  if (!identity || identity->asDouble() > -HUGE_VAL)
    return failure();
  TileBuilder builder(op, rewriter.getListener());
  IRMapping unscaled;
  unscaled.map(op.getInputs()[0], scaled->product);
  Value top = builder.clone(*op, unscaled)->getResult(0);
  rewriter.replaceOp(op, builder.map(Fn::Mul, {top, scaled->scale}));
  return success();
}

LogicalResult scaleIntoExp(MapOp op, PatternRewriter &rewriter) {
  if ((op.getFn() != Fn::Exp && op.getFn() != Fn::Exp2) || !op.getFast())
    return failure();
  MapOp difference = definingMap(op.getInputs()[0], Fn::Sub);
  std::optional<Scaled> scaled = difference ? matchScaled(difference.getInputs()[0]) : std::nullopt;
  if (!scaled)
    return failure();
  TileBuilder builder(op, rewriter.getListener());
  auto real = [&](double value) { return builder.constant(Scalar::fromDouble(DType::F32, value)); };
  // The least finite float is a common stand-in for -inf, and must not overflow: it would meet a
  // masked score's -inf and give NaN.
  Value shift = difference.getInputs()[1];
  Value floor = real(-std::numeric_limits<float>::max() / 2);
  shift = builder.map(Fn::Select, {builder.map(Fn::Lt, {shift, floor}), floor, shift});
  double toBase2 = op.getFn() == Fn::Exp ? std::numbers::log2e : 1;
  Value exponent =
      builder.map(Fn::Fma, {scaled->product, builder.map(Fn::Mul, {scaled->scale, real(toBase2)}),
                            builder.map(Fn::Mul, {shift, real(-toBase2)})});
  remark(op) << "the product's scale is folded into exp2";
  rewriter.replaceOp(op, builder.map(Fn::Exp2, exponent, /*fast=*/true));
  return success();
}

} // namespace

bool isMaskedProduct(Value value) {
  while (MapOp select = definingMap(value, Fn::Select)) {
    int kept = isMinusInfinity(select.getInputs()[1]) ? 2 : 1;
    if (!isMinusInfinity(select.getInputs()[3 - kept]))
      return false;
    value = select.getInputs()[kept];
  }
  return value.getDefiningOp<MmaOp>();
}

LogicalResult foldScale(KernelOp kernel) {
  if (!holds<MmaOp>(kernel))
    return success();
  RewritePatternSet patterns(kernel.getContext());
  patterns.add(scaleAfterMask).add(scaleAfterMax).add(scaleIntoExp);
  rewriteAndSimplify(kernel, std::move(patterns));
  return success();
}

} // namespace tile
