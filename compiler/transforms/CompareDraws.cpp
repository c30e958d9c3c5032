// A random number is a word's top bits as a fraction, and is mostly only compared with a chance.
// The fraction is exact, so one comparison of the word with a threshold does the same, and saves
// each element a shift, a conversion and a multiply.
#include "compiler/Passes.h"
#include "compiler/transforms/Rewriting.h"

#include <cmath>

using namespace mlir;

namespace tile {
namespace {

/// `f32(words >> shift) * 2^(shift - 32)`
struct Draws {
  Value words;
  int64_t shift;

  double count() const { return std::ldexp(1, static_cast<int>(32 - shift)); }
};

std::optional<Draws> matchDraws(Value value) {
  MapOp scaled = definingMap(value, Fn::Mul);
  MapOp real = scaled ? definingMap(scaled.getInputs()[0], Fn::Cast) : MapOp();
  MapOp top = real ? definingMap(real.getInputs()[0], Fn::Shr) : MapOp();
  if (!top || dtypeOf(value) != DType::F32 || dtypeOf(top.getType()) != DType::U32)
    return std::nullopt;
  Draws draws{top.getInputs()[0], constantIntOf(top.getInputs()[1]).value_or(0)};
  if (draws.shift < 32 - std::numeric_limits<float>::digits || draws.shift > 31 ||
      constantOf(scaled.getInputs()[1]) != Scalar::fromDouble(DType::F32, 1 / draws.count()))
    return std::nullopt;
  return draws;
}

LogicalResult compareWords(MapOp op, PatternRewriter &rewriter) {
  if ((op.getFn() != Fn::Lt && op.getFn() != Fn::Le) || !isTileType(op.getType()))
    return failure();
  bool wantsLow = shapeOf(op.getInputs()[1]).empty();
  Value chance = op.getInputs()[wantsLow];
  std::optional<Draws> draws = matchDraws(op.getInputs()[!wantsLow]);
  if (!draws || !shapeOf(chance).empty())
    return failure();

  TileBuilder builder(op, rewriter.getListener());
  auto real = [&](double value) { return builder.constant(Scalar::fromDouble(DType::F32, value)); };
  auto word = [&](int64_t value) { return builder.constant(Scalar::fromInt(DType::U32, value)); };
  // How many of the possible draws lie on the low side.
  Value scaled = builder.map(Fn::Mul, {chance, real(draws->count())});
  bool equalIsLow = wantsLow == (op.getFn() == Fn::Le);
  Value low = equalIsLow ? builder.map(Fn::Add, {builder.map(Fn::Floor, scaled), real(1)})
                         : builder.map(Fn::Ceil, scaled);
  // Whether any draw passes, which none does against a NaN.
  Value some = wantsLow ? builder.map(Fn::Lt, {real(0), low})
                        : builder.map(Fn::Lt, {low, real(draws->count())});
  low = builder.convert(builder.map(Fn::Min, {low, real(draws->count())}), DType::U32);
  // The first word on the high side wraps to 0 where there is none.
  Value first = builder.map(Fn::Shl, {low, word(draws->shift)});
  Value passes = wantsLow
                     ? builder.map(Fn::Le, {draws->words, builder.map(Fn::Sub, {first, word(1)})})
                     : builder.map(Fn::Le, {first, draws->words});
  rewriter.replaceOp(op, builder.map(Fn::And, {passes, some}));
  return success();
}

} // namespace

LogicalResult compareDraws(KernelOp kernel) {
  WalkResult search = kernel.walk(
      [](MapOp op) { return matchDraws(op) ? WalkResult::interrupt() : WalkResult::advance(); });
  if (search.wasInterrupted()) {
    RewritePatternSet patterns(kernel.getContext());
    patterns.add(compareWords);
    rewriteAndSimplify(kernel, std::move(patterns));
  }
  return success();
}

} // namespace tile
