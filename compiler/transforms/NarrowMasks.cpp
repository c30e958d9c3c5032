// An index tile such as `m.index[:, new] + shift` is a scalar plus a multiple of each coordinate.
// Comparing two of them needs no i64 tile: the scalars meet once, in the bound of a `tile.below`.
#include "compiler/Passes.h"
#include "compiler/analysis/ScalarFacts.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// With bases and sums within these, nothing wraps in 64 bits, nor in code generation's 32.
constexpr int64_t largestBase = int64_t{1} << 61;
constexpr int64_t largestSum = int64_t{1} << 27;
constexpr int maxDepth = 8;

/// `base` plus the coordinates, each times its weight. A scalar has no weights.
struct Linear {
  Value base;
  Shape weights;
};

class Narrower {
public:
  explicit Narrower(MapOp comparison, ScalarFacts &facts)
      : builder(comparison), facts(facts), shape(shapeOf(comparison.getType())) {}

  /// The mask `left < right`, `left <= right` or `left == right`; null if a side is not linear.
  Value compare(Value left, Value right, Fn fn) {
    MapOp magnitude =
        isTileType(left.getType()) && fn != Fn::Eq ? definingMap(left, Fn::Abs) : MapOp();
    std::optional<Linear> low = bounded(match(magnitude ? magnitude.getInputs()[0] : left, 0));
    std::optional<Linear> high = bounded(match(right, 0));
    if (!low || !high)
      return {};
    Value mask = below(*low, *high, fn);
    if (magnitude)
      mask = builder.map(Fn::And, {mask, below(scaled(*low, -1), *high, fn)});
    return builder.broadcast(mask, shape);
  }

private:
  Linear scaled(Linear form, int64_t factor) {
    for (int64_t &weight : form.weights)
      weight *= factor;
    return {builder.map(Fn::Mul, {form.base, builder.index(factor)}), form.weights};
  }

  Linear sum(Linear left, const Linear &right) {
    left.weights.resize(std::max(left.weights.size(), right.weights.size()));
    for (auto [weight, more] : llvm::zip(left.weights, right.weights))
      weight += more;
    return {builder.map(Fn::Add, {left.base, right.base}), left.weights};
  }

  std::optional<Linear> match(Value value, int depth) {
    if (shapeOf(value).empty())
      return Linear{value, {}};
    std::optional<Linear> form = depth < maxDepth ? matchTile(value, depth + 1) : std::nullopt;
    if (!form)
      return std::nullopt;
    form->weights.resize(shapeOf(value).size());
    int64_t reach = 0;
    for (auto [weight, extent] : llvm::zip(form->weights, shapeOf(value))) {
      weight = extent == 1 ? 0 : weight;
      reach += std::min(std::abs(weight), largestSum) * extent;
    }
    return reach < largestSum ? form : std::nullopt;
  }

  std::optional<Linear> matchTile(Value value, int depth) {
    Operation *op = value.getDefiningOp();
    if (isa_and_present<IotaOp>(op))
      return Linear{builder.index(0), {1}};
    if (auto map = dyn_cast_if_present<MapOp>(op))
      return matchMap(map, depth);
    if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op))
      return match(broadcast.getSource(), depth);
    auto reshape = dyn_cast_if_present<ReshapeOp>(op);
    if (!reshape || !keepsAxes(reshape))
      return std::nullopt;
    std::optional<Linear> source = match(reshape.getSource(), depth);
    if (!source)
      return std::nullopt;
    Linear form{source->base, {}};
    size_t next = 0;
    for (int64_t extent : shapeOf(value)) {
      while (extent > 1 && shapeOf(reshape.getSource())[next] == 1)
        ++next;
      form.weights.push_back(extent > 1 ? source->weights[next++] : 0);
    }
    return form;
  }

  std::optional<Linear> matchMap(MapOp op, int depth) {
    if (!llvm::is_contained({Fn::Add, Fn::Sub, Fn::Neg, Fn::Mul}, op.getFn()))
      return std::nullopt;
    std::optional<Linear> left = match(op.getInputs().front(), depth);
    if (left && op.getFn() == Fn::Neg)
      return scaled(*left, -1);
    std::optional<Linear> right = left ? match(op.getInputs().back(), depth) : std::nullopt;
    if (!right)
      return std::nullopt;
    if (op.getFn() != Fn::Mul)
      return sum(*left, op.getFn() == Fn::Sub ? scaled(*right, -1) : *right);
    if (left->weights.empty())
      std::swap(left, right);
    std::optional<int64_t> factor = constantIntOf(right->base);
    if (!right->weights.empty() || !factor || *factor <= -largestSum || *factor >= largestSum)
      return std::nullopt;
    return scaled(*left, *factor);
  }

  /// A scalar of any size may be clamped, since the other side is known to be nearer to zero.
  std::optional<Linear> bounded(std::optional<Linear> form) {
    if (!form || facts.range(form->base).within(-largestBase, largestBase))
      return form;
    if (!form->weights.empty())
      return std::nullopt;
    Value floor = builder.map(Fn::Max, {form->base, builder.index(-2 * largestBase)});
    return Linear{builder.map(Fn::Min, {floor, builder.index(2 * largestBase)}), {}};
  }

  Value below(const Linear &low, const Linear &high, Fn fn) {
    Shape weights = sum(low, scaled(high, -1)).weights;
    Value bound = builder.map(Fn::Sub, {high.base, low.base});
    bound = builder.map(Fn::Add, {bound, builder.index(fn != Fn::Lt)});
    Shape varying(shape);
    for (auto [extent, weight] : llvm::zip(varying, weights))
      extent = weight ? extent : 1;
    auto mask = BelowOp::create(builder, valueType(builder.getContext(), varying, DType::Bool),
                                weights, bound, /*just=*/fn == Fn::Eq);
    if (fn != Fn::Eq && facts.range(bound).low > mask.getSumRange().second)
      return builder.constant(Scalar::fromBool(true));
    return mask;
  }

  TileBuilder builder;
  ScalarFacts &facts;
  Shape shape;
};

} // namespace

LogicalResult narrowMasks(KernelOp kernel) {
  SmallVector<MapOp> comparisons;
  kernel.walk([&](MapOp op) {
    if (llvm::is_contained({Fn::Lt, Fn::Le, Fn::Eq}, op.getFn()) && isTileType(op.getType()) &&
        dtypeOf(op.getInputs()[0]) == DType::I64)
      comparisons.push_back(op);
  });
  ScalarFacts facts;
  for (MapOp op : comparisons)
    if (Value mask = Narrower(op, facts).compare(op.getInputs()[0], op.getInputs()[1], op.getFn()))
      op.replaceAllUsesWith(mask);
  return comparisons.empty() ? success() : simplify(kernel);
}

} // namespace tile
