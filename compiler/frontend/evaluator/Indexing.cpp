#include "compiler/frontend/evaluator/Indexing.h"

#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Shapes.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

Value spanOf(Context &context, const Value &range) {
  const Term *length = context.terms.difference(range.items[1].term, range.items[0].term);
  if (length->stage == Stage::Runtime)
    context.fail("a range that makes a tile must have a constant length; for one that varies, "
                 "use span(start, SIZE, limit)");
  return makeSpan(range.items[0], asExtent(context, length, "the length of a range"), {});
}

Value spanMember(Context &context, const Value &span, std::string_view name) {
  const Value &start = span.items[0];
  const Value *limit = span.items.size() > 1 ? &span.items[1] : nullptr;
  if (name == "start")
    return start;
  if (name == "end") {
    Value end = applyFunction(context, Fn::Add, {start, Value::ofTerm(span.shape[0])});
    return limit ? applyFunction(context, Fn::Min, {end, *limit}) : end;
  }
  Value index = applyFunction(context, Fn::Add, {start, iota(context, DType::I64, span.shape[0])});
  if (name == "index")
    return index;
  Value valid = applyFunction(context, Fn::Le, {context.integer(0), index});
  if (!limit)
    return valid;
  return applyFunction(context, Fn::And, {valid, applyFunction(context, Fn::Lt, {index, *limit})});
}

/// The shape of a tile is part of its type, so it is fixed even where it came from a dimension.
std::vector<Value> extentsOf(Context &context, const Value &source) {
  if (source.is(Kind::Tensor))
    return source.items;
  std::vector<Value> extents;
  for (const Term *extent : source.shape)
    extents.push_back(Value::ofTerm(context.terms.atStage(extent, Stage::Static)));
  return extents;
}

Value listItem(Context &context, const Value &place) {
  const std::vector<Value> &items = place.items[0].items;
  if (place.items.size() != 2)
    context.fail(place.items[0].str() + " takes one index");
  const Value &index = place.items[1];
  if (!index.is(Kind::Range))
    return items[asAxis(context, index, items.size(), "the index")];
  auto bound = [&](const Value &value) -> size_t {
    if (value.term->integer() == static_cast<int64_t>(items.size()))
      return items.size();
    return asAxis(context, value, items.size(), "the range's bound");
  };
  size_t begin = bound(index.items[0]);
  size_t end = std::max(begin, bound(index.items[1]));
  return Value::of(place.items[0].kind, {items.begin() + begin, items.begin() + end});
}

/// The elements that a place selects.
struct Selection {
  AccessOperands operands;
  Extents shape;
  /// Every index is `:` or `new`.
  bool isWhole = true;
};

void checkInsideTile(Context &context, const Value &tile, size_t axis, const Value &first,
                     const Term *size) {
  std::optional<int64_t> start = first.term->integer();
  if (!tile.is(Kind::Tile) || !start || first.term->stage == Stage::Runtime)
    return;
  int64_t count = size->integer().value_or(1);
  if (*start >= 0 && *start <= tile.shape[axis]->integer().value_or(INT64_MAX) - count)
    return;
  std::string index = std::to_string(*start);
  if (count > 1)
    index += ".." + std::to_string(static_cast<int64_t>(static_cast<uint64_t>(*start) + count));
  context.fail("the index " + index + " is out of range for axis " + std::to_string(axis) + " of " +
               tile.str());
}

Selection select(Context &context, const Value &place, const Value &mask) {
  const Value &source = place.items[0];
  std::vector<Value> extents = extentsOf(context, source);
  const Term *one = context.terms.integer(1);
  std::vector<Value> indices = completeIndices(context, place);

  std::vector<Value> gathers;
  for (Value &index : indices) {
    if (index.is(Kind::Range))
      index = spanOf(context, index);
    else if (index.is(Kind::Tile))
      index = asIndices(context, index, "an index");
    else if (!index.is(Kind::Span) && !index.is(Kind::Whole) && !index.is(Kind::New))
      failKind(context, index, "an index", "an integer, a span, a range, ':' or 'new'");
    if (index.is(Kind::Tile) && !index.isScalar())
      gathers.push_back(index);
  }
  Extents gathered = commonShape(context, gathers);

  Selection selection{{context.refOf(source)}};
  Extents &shape = selection.shape;
  std::optional<size_t> gatherEnd;
  llvm::SmallVector<size_t> gatherAxes;
  for (const Value &index : indices) {
    if (index.is(Kind::New)) {
      shape.push_back(one);
      continue;
    }
    size_t axis = selection.operands.indices.size();
    AccessOperands::Index &operand = selection.operands.indices.emplace_back();
    int64_t along = shape.size();
    selection.isWhole &= index.is(Kind::Whole);
    if (index.is(Kind::Whole)) {
      shape.push_back(asExtent(context, extents[axis].term, "the extent of an axis taken whole"));
      operand = {context.refOf(context.integer(0)), context.refOf(extents[axis]), along};
    } else if (index.is(Kind::Span)) {
      bool limited = index.items.size() > 1;
      if (!limited)
        checkInsideTile(context, source, axis, index.items[0], index.shape[0]);
      shape.push_back(index.shape[0]);
      operand = {context.refOf(index.items[0]),
                 context.refOf(limited ? index.items[1] : extents[axis]), along};
    } else if (index.isScalar()) {
      checkInsideTile(context, source, axis, index, one);
      operand.index = context.refOf(index);
    } else {
      if (!gatherEnd) {
        shape.append(gathered);
        gatherEnd = shape.size();
      }
      gatherAxes.push_back(axis);
    }
  }
  for (auto [gather, axis] : llvm::zip(gathers, gatherAxes)) {
    Extents placed(shape.size(), one);
    llvm::copy(gather.shape, placed.begin() + *gatherEnd - gather.shape.size());
    selection.operands.indices[axis].index = reshapeTo(context, gather, placed).ref;
  }
  if (mask.given())
    selection.operands.mask =
        context.refOf(fitTo(context, asBools(context, mask, "the mask"), shape, "the mask"));
  return selection;
}

void shareWithinRange(Context &context, const Value &place, Value &scalar) {
  if (!context.rangeReads || context.rangeReads->frame != context.frame)
    return;
  std::pair<std::string_view, Extents> key{place.items[0].name, {}};
  for (const Value &index : llvm::drop_begin(place.items))
    key.second.push_back(index.term);
  scalar.term = context.rangeReads->terms.try_emplace(key, scalar.term).first->second;
}

const Value &writtenTensor(Context &context, const Value &place) {
  const Value &target = place.items[0];
  if (target.is(Kind::Tile))
    context.fail("the elements of a tile cannot be assigned; make a new tile with where(...)");
  if (!target.is(Kind::Tensor))
    failKind(context, target, "what is written", "a tensor");
  context.requireBlock("a write to a tensor");
  ++context.effects;
  if (context.rangeReads)
    context.rangeReads->terms.clear();
  if (target.access == Access::In)
    context.fail(quoted(target.name) + " is read-only; declare it 'out' or 'inout' to write it");
  return target;
}

} // namespace

Value makeSpan(const Value &start, const Term *size, const Value &limit) {
  Value span = Value::of(Kind::Span, {start});
  span.shape = {size};
  if (limit.given())
    span.items.push_back(limit);
  return span;
}

Value elementAt(const Value &sequence, const Value &start) {
  return sequence.is(Kind::Range) ? start : makeSpan(start, sequence.shape[0], sequence.items[1]);
}

Value member(Context &context, const Value &owner, std::string_view name) {
  std::vector<std::string_view> names;
  if (owner.is(Kind::Span) || owner.is(Kind::Range))
    names = {"start", "end", "index", "valid"};
  else if (owner.is(Kind::Tile) || owner.is(Kind::Tensor))
    names = {"shape", "dtype"};
  else
    failKind(context, owner, "what stands before '.'", "a span, a tile or a tensor");
  if (!llvm::is_contained(names, name))
    context.fail(owner.str() + " has no member " + quoted(name) + suggestion(name, names));

  if (name == "shape")
    return Value::of(Kind::List, extentsOf(context, owner));
  if (name == "dtype")
    return Value::ofType(settle(context, owner).type);
  if (owner.is(Kind::Span))
    return spanMember(context, owner, name);
  if (name == "start" || name == "end")
    return owner.items[name == "end"];
  return spanMember(context, spanOf(context, owner), name);
}

std::vector<Value> completeIndices(Context &context, const Value &place) {
  const Value &source = place.items[0];
  size_t rank = source.is(Kind::Tensor) ? source.items.size() : source.shape.size();
  std::vector<Value> indices(place.items.begin() + 1, place.items.end());
  size_t used = llvm::count_if(indices, [](const Value &index) { return !index.is(Kind::New); });
  if (used > rank)
    context.fail(source.str() + " has " + counted(rank, "axis", "axes") + ", but is given " +
                 counted(used, "index", "indices"));
  indices.insert(indices.end(), rank - used, Value::of(Kind::Whole));
  return indices;
}

Value read(Context &context, const Value &place, const Value &mask, const Value &pad) {
  const Value &source = place.items[0];
  bool plain = !mask.given() && !pad.given();
  if (plain && (source.is(Kind::List) || source.is(Kind::Tuple)))
    return listItem(context, place);
  if (plain && source.is(Kind::Tensor) && context.host)
    return context.host->view(place);
  if (source.is(Kind::Tensor)) {
    context.requireBlock("the elements of a tensor");
    if (source.access == Access::Out)
      context.fail(quoted(source.name) + " is write-only; declare it 'inout' to read it");
  } else if (!source.is(Kind::Tile) || (source.isScalar() && !plain)) {
    failKind(context, source, "what is indexed", "a tensor or a tile");
  }

  Selection selection = select(context, place, mask);
  if (source.is(Kind::Tile) && selection.isWhole && plain)
    return reshapeTo(context, source, selection.shape);
  Value padding;
  if (pad.given())
    padding = fitTo(context, widenTo(context, pad, source.type, "'pad'"), selection.shape, "'pad'");
  Value value =
      context.make(source.type, selection.shape, [&](Emitter &emitter, const RefType &type) {
        return emitter.read(type, selection.operands, context.refOf(padding));
      });
  if (plain && value.isScalar() && source.is(Kind::Tensor) && source.access == Access::In)
    shareWithinRange(context, place, value);
  return value;
}

void write(Context &context, const Value &place, const Value &value, const Value &mask) {
  const Value &target = writtenTensor(context, place);
  Selection selection = select(context, place, mask);
  std::string what = "the value stored to " + quoted(target.name);
  Value stored =
      broadcastTo(context, widenTo(context, value, target.type, what), selection.shape, what);
  if (Emitter *emitter = context.emit())
    emitter->store(selection.operands, context.refOf(stored));
}

Value atomicUpdate(Context &context, std::string_view name, Fn fn, const Value &place,
                   const Value &value, const Value &expected, const Value &mask) {
  if (place.items[0].is(Kind::Tensor) && place.items[0].access != Access::InOut)
    context.fail(quoted(name) + " needs " + quoted(place.items[0].name) +
                 " to be declared 'inout'");
  const Value &target = writtenTensor(context, place);
  if (target.type.filter([&](DType type) { return accepts(fn, type); }).empty())
    context.fail(quoted(name) + " is not defined on " + target.type.str());

  Selection selection = select(context, place, mask);
  std::string what = "the value of " + quoted(name);
  Value operand =
      broadcastTo(context, widenTo(context, value, target.type, what), selection.shape, what);
  Value compared;
  if (expected.given())
    compared = fitTo(context, widenTo(context, expected, target.type, "the expected value"),
                     selection.shape, "the expected value");
  return context.make(target.type, selection.shape, [&](Emitter &emitter, const RefType &) {
    return emitter.atomic(name.substr(name.find('_') + 1), selection.operands,
                          context.refOf(operand), context.refOf(compared));
  });
}

} // namespace tile::frontend
