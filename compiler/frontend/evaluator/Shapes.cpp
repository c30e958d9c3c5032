#include "compiler/frontend/evaluator/Shapes.h"

#include "compiler/frontend/evaluator/Conversions.h"

namespace tile::frontend {
namespace {

std::optional<const Term *> commonExtent(Context &context, const Term *left, const Term *right) {
  const Term *one = context.terms.integer(1);
  if (left == right || right == one)
    return left;
  if (left == one)
    return right;
  if (differ(context, left, right) && differ(context, left, one) && differ(context, right, one))
    return std::nullopt;
  if (left->constant() || right->constant())
    return left->constant() ? left : right;
  return context.terms.apply(Fn::Max, DType::I64, {left, right});
}

} // namespace

const Term *asExtent(Context &context, const Value &value, std::string_view what) {
  return asExtent(context, asIndex(context, value, what).term, what);
}

const Term *asExtent(Context &context, const Term *term, std::string_view what) {
  requireConstant(context, term, what);
  std::optional<int64_t> extent = term->integer();
  if (extent && *extent <= 0)
    context.fail(std::string(what) + " must be positive, but is " + term->str());
  return extent ? context.terms.integer(*extent) : term->bare();
}

Extents asShape(Context &context, const Value &list, std::string_view what) {
  if (!list.is(Value::Kind::List))
    failKind(context, list, what, "a list of extents such as [64, 32]");
  Extents shape;
  for (const Value &item : list.items)
    shape.push_back(asExtent(context, item, "a tile's extent"));
  return shape;
}

int asAxis(Context &context, const Value &value, size_t count, std::string_view what) {
  const Term *term = asIndex(context, value, what).term;
  requireConstant(context, term, what);
  int size = count;
  for (int axis = -size; axis < size; ++axis) {
    const Term *same =
        context.terms.apply(Fn::Eq, DType::Bool, {term, context.terms.integer(axis)});
    if (!same->constant() && !same->expressible)
      return size - 1;
    if (context.decide(Value::ofTerm(same)))
      return axis < 0 ? axis + size : axis;
  }
  std::string given = std::string(what) + " is " + term->str();
  if (size == 0)
    context.fail(given + ", but there is none to choose");
  given += ", but must be from " + std::to_string(-size) + " to " + std::to_string(size - 1);
  if (term->constant())
    context.fail(given);
  context.ruleOut(given);
}

bool differ(Context &context, const Term *left, const Term *right) {
  if (left == right)
    return false;
  if (left->constant() && right->constant())
    return left->integer() != right->integer();
  for (auto [tuned, other] : {std::pair(left, right), std::pair(right, left)})
    if (!context.mayBeDead && context.freelyTuned.contains(tuned->bare()->name) &&
        other->bare()->kind == Term::Kind::Name && other->bare()->stage == Stage::Dimension)
      return true;
  const Term *gap = context.terms.difference(left, right);
  std::optional<Scalar> value =
      context.mayBeDead ? gap->constant() : gap->evaluate(context.defaultTuning);
  return value && value->asBool();
}

const Term *elementCount(Context &context, const Extents &shape) {
  const Term *count = context.terms.integer(1);
  for (const Term *extent : shape)
    count = context.terms.apply(Fn::Mul, DType::I64, {count, extent});
  return count;
}

Extents commonShape(Context &context, llvm::ArrayRef<Value> tiles) {
  Extents shape;
  for (const Value &tile : tiles) {
    Extents joined = shape.size() >= tile.shape.size() ? shape : tile.shape;
    for (auto [result, left, right] :
         llvm::zip(llvm::reverse(joined), llvm::reverse(shape), llvm::reverse(tile.shape))) {
      std::optional<const Term *> extent = commonExtent(context, left, right);
      if (!extent)
        context.failShapes("the shapes " + str(shape) + " and " + str(tile.shape) +
                               " do not broadcast together",
                           shape, tile.shape);
      result = *extent;
    }
    shape = joined;
  }
  return shape;
}

Value reshapeTo(Context &context, const Value &tile, const Extents &shape) {
  if (tile.shape == shape)
    return tile;
  Value source = settle(context, tile);
  return context.make(source.type, shape, [&](Emitter &emitter, const RefType &type) {
    if (source.isScalar())
      return emitter.broadcast(type, context.refOf(source));
    return emitter.reshape(type, source.ref);
  });
}

Value raiseRank(Context &context, const Value &tile, size_t rank) {
  if (tile.isScalar() || tile.shape.size() >= rank)
    return tile;
  Extents shape(rank - tile.shape.size(), context.terms.integer(1));
  shape.append(tile.shape);
  return reshapeTo(context, tile, shape);
}

Value fitTo(Context &context, const Value &tile, const Extents &shape, std::string_view what) {
  const Term *one = context.terms.integer(1);
  // As in a NumPy assignment, leading axes of extent 1 may be dropped.
  size_t excess = tile.shape.size() - std::min(tile.shape.size(), shape.size());
  for (auto [axis, extent] : llvm::enumerate(tile.shape)) {
    const Term *target = axis < excess ? one : shape[shape.size() + axis - tile.shape.size()];
    if (differ(context, extent, target) && differ(context, extent, one))
      context.failShapes(std::string(what) + " has shape " + str(tile.shape) +
                             ", which does not broadcast to " + str(shape),
                         tile.shape, shape);
  }
  if (excess > 0)
    return reshapeTo(context, tile, Extents(tile.shape.begin() + excess, tile.shape.end()));
  return raiseRank(context, tile, shape.size());
}

Value broadcastTo(Context &context, const Value &tile, const Extents &shape,
                  std::string_view what) {
  Value source = fitTo(context, settle(context, tile), shape, what);
  if (source.shape == shape)
    return source;
  return context.make(source.type, shape, [&](Emitter &emitter, const RefType &type) {
    return emitter.broadcast(type, context.refOf(source));
  });
}

Value iota(Context &context, DType type, const Term *extent) {
  return context.make(type, {extent},
                      [](Emitter &emitter, const RefType &result) { return emitter.iota(result); });
}

} // namespace tile::frontend
