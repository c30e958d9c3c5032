// Reductions and scans.
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Calls.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Shapes.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

namespace tile::frontend {
namespace {

using Kind = Value::Kind;
using Values = std::vector<Value>;
using Axes = std::set<int, std::greater<>>;

/// Tiles of one shape, and how their elements combine.
struct Fold {
  Values inputs;
  Values identities;
  std::function<Values(Values left, Values right)> combine;
  bool commutative = false;

  const Extents &shape() const { return inputs.front().shape; }
};

/// Replaces the inputs by their folds along one axis: a scan if `reverse` is given.
void foldAxis(Context &context, Fold &fold, int axis, std::optional<bool> reverse) {
  Body body{context.emitter ? context.emitter->newBlock() : nullptr};
  {
    InBlock inBlock(context, body.block);
    llvm::SaveAndRestore mode(context.mode, Context::Mode::Fold);
    Values sides[2];
    for (Values &side : sides)
      for (const Value &input : fold.inputs)
        side.push_back(context.make(input.type, {}, [&](Emitter &emitter, const RefType &type) {
          return emitter.addArgument(body.block, type);
        }));
    body.results = context.refsOf(fold.combine(sides[0], sides[1]));
  }
  Refs results(fold.inputs.size());
  if (Emitter *emitter = context.emit()) {
    Refs inputs = context.refsOf(fold.inputs);
    Refs identities = context.refsOf(fold.identities);
    results = reverse ? emitter->scan(inputs, identities, axis, *reverse, body)
                      : emitter->reduce(inputs, identities, axis, fold.commutative, body);
  }
  for (auto [input, result] : llvm::zip(fold.inputs, results)) {
    input.ref = result;
    if (!reverse)
      input.shape[axis] = context.terms.integer(1);
  }
}

Axes axesOf(const BuiltinCall &call, size_t index, size_t rank) {
  const Value &given = call[index];
  Axes axes;
  if (!given.given()) {
    auto all = llvm::seq<int>(rank);
    return {all.begin(), all.end()};
  }
  bool several = given.is(Kind::List) || given.is(Kind::Tuple);
  for (const Value &axis : several ? given.items : Values{given})
    if (!axes.insert(asAxis(call.context, axis, rank, call.what(index))).second)
      call.context.fail(call.what(index) + " names an axis twice");
  return axes;
}

Value dropUnlessKept(const BuiltinCall &call, size_t keep, const Value &tile, const Axes &axes) {
  if (call.context.decide(asFlag(call.context, call[keep], call.what(keep))))
    return tile;
  Extents shape = tile.shape;
  for (int axis : axes)
    shape.erase(shape.begin() + axis);
  return reshapeTo(call.context, tile, shape);
}

/// The call's `axis` is at `options`, and `keep` after it.
Values reduce(const BuiltinCall &call, size_t options, Fold fold) {
  Axes axes = axesOf(call, options, fold.shape().size());
  for (int axis : axes)
    foldAxis(call.context, fold, axis, std::nullopt);
  for (Value &result : fold.inputs)
    result = dropUnlessKept(call, options + 1, result, axes);
  return fold.inputs;
}

/// The call's `axis` is at `options`, and `reverse` after it.
Values scan(const BuiltinCall &call, size_t options, Fold fold) {
  Context &context = call.context;
  if (fold.shape().empty())
    failKind(context, fold.inputs.front(), "what " + call.name() + " goes over", "a tile");
  int axis = asAxis(context, call[options].given() ? call[options] : context.integer(-1),
                    fold.shape().size(), call.what(options));
  foldAxis(context, fold, axis, isSet(context, call[options + 1], call.what(options + 1)));
  return fold.inputs;
}

Scalar identityOf(Fn fn, DType type) {
  if (fn != Fn::Min && fn != Fn::Max)
    return Scalar::fromInt(type, fn == Fn::Mul || fn == Fn::And);
  // Only NaN loses to every float, and it leaves NaN where all are NaN.
  if (isFloat(type))
    return Scalar::fromDouble(type, NAN);
  if (type == DType::Bool)
    return Scalar::fromBool(fn == Fn::Min);
  return Scalar::fromDouble(type, fn == Fn::Min ? INFINITY : -INFINITY);
}

Fold foldWith(Context &context, Fn fn, const Value &tile) {
  return {{tile},
          {context.constantOf(tile.type, [&](DType type) { return identityOf(fn, type); })},
          [&context, fn](Values left, Values right) {
            return Values{applyTyped(context, fn, left[0].type, {left[0], right[0]})};
          },
          /*commutative=*/true};
}

Fold builtinFold(const BuiltinCall &call) {
  Context &context = call.context;
  Fn fn = call.builtin.fn;
  Value tile = settle(context, call.tile(0));
  if (fn == Fn::And || fn == Fn::Or)
    asBools(context, tile, call.what(0));
  if (fn == Fn::Add || fn == Fn::Mul) {
    TypeSet type = tile.type.filter(std::not_fn(isStorageOnly)).map(sumType);
    if (type.empty())
      context.fail(call.name() + " is not defined on " + tile.type.str() +
                   ", which has no arithmetic; cast it first, as in f32(...)");
    tile = cast(context, tile, type);
  }
  return foldWith(context, fn, tile);
}

Value builtinReduce(const BuiltinCall &call) { return reduce(call, 1, builtinFold(call))[0]; }

Value extremum(const BuiltinCall &call) {
  // max(a, b) is a common slip, and would take b for an axis.
  if (call[0].isScalar() && call[1].given())
    call.context.fail(call.name() + " folds one tile; for two values use " +
                      (call.builtin.fn == Fn::Max ? "'maximum'" : "'minimum'"));
  return builtinReduce(call);
}

Value builtinScan(const BuiltinCall &call) { return scan(call, 1, builtinFold(call))[0]; }

/// The lowest index that holds the extremum. Two plain reductions cost less than one of pairs.
Value positionOfExtremum(const BuiltinCall &call) {
  Context &context = call.context;
  Value tile = settle(context, call.tile(0));
  Axes axes = axesOf(call, 1, tile.shape.size());
  if (axes.empty())
    return broadcastTo(context, context.integer(0), tile.shape, "zero");
  auto foldAll = [&](Fn fn, const Value &input) {
    Fold fold = foldWith(context, fn, input);
    for (int axis : axes)
      foldAxis(context, fold, axis, std::nullopt);
    return fold.inputs[0];
  };
  Value best = foldAll(call.builtin.fn, tile);
  Value hit = applyFunction(context, Fn::Eq, {tile, best});
  if (!tile.type.filter(isFloat).empty())
    hit = applyFunction(context, Fn::Or, {hit, applyFunction(context, Fn::Ne, {best, best})});

  Extents folded(tile.shape.size(), context.terms.integer(1));
  for (int axis : axes)
    folded[axis] = tile.shape[axis];
  Value index =
      reshapeTo(context, iota(context, DType::I32, elementCount(context, folded)), folded);
  Value never = context.constant(identityOf(Fn::Min, DType::I32));
  Value first = foldAll(Fn::Min, applyFunction(context, Fn::Select, {hit, index, never}));
  return dropUnlessKept(call, 2, cast(context, first, DType::I64), axes);
}

/// `reduce(f, t, identity)` or `scan(f, t, identity)`.
Value userFold(const BuiltinCall &call) {
  Context &context = call.context;
  bool isTuple = call[1].is(Kind::Tuple) && !call[1].items.empty();
  auto pack = [&](Values values) { return isTuple ? Value::of(Kind::Tuple, values) : values[0]; };
  Fold fold{isTuple ? call[1].items : Values{call[1]}};
  auto unpack = [&](const Value &value, const std::string &what) {
    if (isTuple && (!value.is(Kind::Tuple) || value.items.size() != fold.inputs.size()))
      failKind(context, value, what, call[1].str());
    Values parts = isTuple ? value.items : Values{value};
    for (auto [part, input] : llvm::zip(parts, fold.inputs)) {
      if (!part.isScalar())
        failKind(context, part, what, "a scalar");
      part = widenTo(context, part, input.type, what);
    }
    return parts;
  };

  for (const Value &input : fold.inputs)
    asTile(context, input, call.what(1));
  Extents shape = commonShape(context, fold.inputs);
  for (Value &input : fold.inputs)
    input = broadcastTo(context, input, shape, call.what(1));
  fold.identities = unpack(call[2], call.what(2));
  fold.combine = [&](Values left, Values right) {
    Value result = frontend::call(
        context, call[0],
        {{pack(std::move(left)), context.position}, {pack(std::move(right)), context.position}});
    return unpack(result, "the result of " + call.what(0));
  };
  return pack(call.builtin.name == "scan" ? scan(call, 3, fold) : reduce(call, 3, fold));
}

constexpr Builtin table[] = {
    {"sum", "t axis? keep?", builtinReduce, Fn::Add},
    {"prod", "t axis? keep?", builtinReduce, Fn::Mul},
    {"max", "t axis? keep?", extremum, Fn::Max},
    {"min", "t axis? keep?", extremum, Fn::Min},
    {"any", "t axis? keep?", builtinReduce, Fn::Or},
    {"all", "t axis? keep?", builtinReduce, Fn::And},
    {"argmax", "t axis? keep?", positionOfExtremum, Fn::Max},
    {"argmin", "t axis? keep?", positionOfExtremum, Fn::Min},
    {"cumsum", "t axis? reverse?", builtinScan, Fn::Add},
    {"cumprod", "t axis? reverse?", builtinScan, Fn::Mul},
    {"reduce", "f t identity axis? keep?", userFold},
    {"scan", "f t identity axis? reverse?", userFold},
};

} // namespace

llvm::ArrayRef<Builtin> foldBuiltins() { return table; }

} // namespace tile::frontend
