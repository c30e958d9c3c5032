// Making tiles and spans, and rearranging tiles.
#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Shapes.h"

#include "llvm/ADT/Sequence.h"

namespace tile::frontend {
namespace {

Value full(const BuiltinCall &call) {
  Context &context = call.context;
  TypeSet type = asType(context, call[0], call.what(0));
  Extents shape = asShape(context, call[1], call.what(1));
  Value value = call.arguments.size() > 2 ? call.tile(2) : context.integer(0);
  return broadcastTo(context, convertTo(context, value, type), shape, "the value");
}

Value iotaOf(const BuiltinCall &call) {
  return iota(call.context, DType::I64, asExtent(call.context, call[0], "a tile's extent"));
}

Value span(const BuiltinCall &call) {
  Context &context = call.context;
  Value start = asIndex(context, call[0], call.what(0));
  const Term *size = asExtent(context, call[1], call.what(1));
  return makeSpan(start, size, call[2].given() ? asIndex(context, call[2], call.what(2)) : Value());
}

Value tiles(const BuiltinCall &call) {
  Context &context = call.context;
  Value sequence = Value::of(Value::Kind::Tiles, {asIndex(context, call[0], call.what(0)),
                                                  asIndex(context, call[1], call.what(1))});
  sequence.shape = {asExtent(context, call[2], call.what(2))};
  return sequence;
}

Value reshape(const BuiltinCall &call) {
  Context &context = call.context;
  const Value &tile = call.tile(0);
  Value list = call[1];
  auto open = llvm::find_if(
      list.items, [](const Value &item) { return item.isScalar() && item.term->integer() == -1; });
  if (open != list.items.end())
    *open = context.integer(1);
  Extents shape = asShape(context, list, call.what(1));

  // Such extents could make the product wrap round to the right number.
  double elements = 1;
  for (const Term *extent : shape)
    elements *= extent->integer().value_or(1);
  const Term *count = elementCount(context, tile.shape);
  Extents shown = shape;
  if (open != list.items.end()) {
    size_t axis = open - list.items.begin();
    shown[axis] = context.terms.integer(-1);
    shape[axis] =
        context.terms.apply(Fn::FloorDiv, DType::I64, {count, elementCount(context, shape)});
    if (std::optional<int64_t> extent = shape[axis]->integer())
      shape[axis] = context.terms.integer(*extent);
  }
  if (elements > limits::tileElements || differ(context, count, elementCount(context, shape)))
    context.failShapes("'reshape' cannot make " + str(shown) + " from " + str(tile.shape) +
                           ": the numbers of elements differ",
                       shown, tile.shape);
  return reshapeTo(context, tile, shape);
}

Value permuteTo(Context &context, const Value &tile, llvm::ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return tile;
  Extents shape;
  for (int64_t axis : order)
    shape.push_back(tile.shape[axis]);
  return context.make(tile.type, shape, [&](Emitter &emitter, const RefType &type) {
    return emitter.permute(type, tile.ref, order);
  });
}

Value transpose(const BuiltinCall &call) {
  auto axes = llvm::seq<int64_t>(call.tile(0).shape.size());
  return permuteTo(call.context, call[0], llvm::to_vector(llvm::reverse(axes)));
}

Value permute(const BuiltinCall &call) {
  const Value &tile = call.tile(0);
  if (!call[1].is(Value::Kind::List))
    failKind(call.context, call[1], call.what(1), "a list of axes such as [1, 0]");
  llvm::SmallVector<int64_t> order;
  for (const Value &item : call[1].items)
    order.push_back(asAxis(call.context, item, tile.shape.size(), "an axis"));
  if (order.size() != tile.shape.size() ||
      std::set<int64_t>(order.begin(), order.end()).size() != order.size())
    call.context.fail(call.what(1) + " must name each axis of " + str(tile.shape) + " once");
  return permuteTo(call.context, tile, order);
}

Value broadcast(const BuiltinCall &call) {
  const Value &tile = call.tile(0);
  return broadcastTo(call.context, tile, asShape(call.context, call[1], call.what(1)), "the tile");
}

Value concat(const BuiltinCall &call) {
  Context &context = call.context;
  if (call[2].is(Value::Kind::Tile) && !call[2].isScalar())
    context.fail("'concat' joins two tiles; for more, write concat(concat(a, b), c)");
  TypeSet type = commonType(context, {call[0], call[1]}, call.name());
  Value a = convertTo(context, call[0], type);
  Value b = convertTo(context, call[1], type);
  int axis =
      asAxis(context, call[2].given() ? call[2] : context.integer(0), a.shape.size(), call.what(2));
  bool joins = a.shape.size() == b.shape.size();
  for (size_t other = 0; joins && other < a.shape.size(); ++other)
    joins = other == axis || !differ(context, a.shape[other], b.shape[other]);
  if (!joins)
    context.failShapes("'concat' cannot join " + str(a.shape) + " and " + str(b.shape) +
                           " along axis " + std::to_string(axis),
                       a.shape, b.shape);
  Extents shape = a.shape;
  shape[axis] = context.terms.apply(Fn::Add, DType::I64, {a.shape[axis], b.shape[axis]});
  return context.make(type, shape, [&](Emitter &emitter, const RefType &result) {
    return emitter.concat(result, a.ref, b.ref, axis);
  });
}

constexpr Builtin table[] = {
    {"zeros", "type shape", full},
    {"full", "type shape value", full},
    {"iota", "size", iotaOf},
    {"span", "start size limit?", span},
    {"tiles", "begin end size", tiles},
    {"reshape", "t shape", reshape},
    {"transpose", "t", transpose},
    {"permute", "t axes", permute},
    {"broadcast", "t shape", broadcast},
    {"concat", "a b axis?", concat},
};

} // namespace

llvm::ArrayRef<Builtin> shapeBuiltins() { return table; }

} // namespace tile::frontend
