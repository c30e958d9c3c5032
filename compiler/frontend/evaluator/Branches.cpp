#include "compiler/frontend/evaluator/Branches.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Shapes.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

struct Side {
  mlir::Block *block = nullptr;
  Changes changes;
  Value result;
  std::vector<HostStatement> statements;
  size_t firstReport = 0;
  bool failed = false;
  /// It is dead, and uses a parameter that was left out, as under `present(x) and n > 0`.
  bool skipped = false;
};

bool identical(const Value &a, const Value &b) {
  return a.term == b.term && a.isLiteral == b.isLiteral && (a.constant() || a.ref == b.ref) &&
         a.shape == b.shape && a.type.sameAs(b.type) && a.presence == b.presence;
}

class Join {
public:
  Join(Context &context, const Value &condition)
      : context(context), condition(condition), splits(context.canSplit(condition)),
        loose(splits && !context.host) {}

  Value run(llvm::function_ref<Value()> onTrue, llvm::function_ref<Value()> onFalse) {
    try {
      runSide(sides[0], onTrue);
      runSide(sides[1], onFalse);
    } catch (const Split &) {
      // From the outside in, the variants of a host's two sides add up and do not multiply.
      if (splits && context.host)
        context.split(condition);
      throw;
    }
    for (Side &live : sides) {
      if (live.failed || !sides[&live == sides].skipped)
        continue;
      if (context.emitter && live.block)
        context.emitter->splice(live.block);
      return keep(live);
    }
    if (sides[0].failed || sides[1].failed)
      return recover();

    for (Side &side : sides)
      for (Slot slot : llvm::make_first_range(side.changes))
        sides[&side == sides].changes.try_emplace(slot, context.scopes[slot].value);
    for (auto &[slot, value] : sides[0].changes)
      align(value, sides[1].changes[slot]);
    align(sides[0].result, sides[1].result);
    choose();
    if (context.host)
      context.host->addIf(condition, std::move(sides[0].statements),
                          std::move(sides[1].statements));
    return keep(sides[0]);
  }

private:
  void runSide(Side &side, llvm::function_ref<Value()> code) {
    // At launch everything is pure and total, so both sides can be computed.
    if (context.emitter && context.mode != Context::Mode::Launch)
      side.block = context.emitter->newBlock();
    InBlock inBlock(context, side.block);
    bool dead = condition.term->integer() == (&side == sides ? 0 : 1);
    llvm::SaveAndRestore mayBeDead(context.mayBeDead, context.mayBeDead || loose || dead);
    Emitter *emitter = context.emitter;
    side.firstReport = context.reports.size();
    side.changes = context.scopes.record([&] {
      context.attempt([&] {
        side.failed = true;
        if (context.host)
          side.statements =
              context.host->collect(condition, &side == sides, [&] { side.result = code(); });
        else
          side.result = code();
        side.failed = context.hasErrorsSince(side.firstReport);
      });
    });
    side.skipped = dead && !context.host && context.forgiveAbsent(side.firstReport, emitter);
    side.failed &= !side.skipped;
  }

  Value keep(Side &side) {
    for (auto &[slot, value] : side.changes)
      context.scopes.assign(slot, std::move(value));
    return std::move(side.result);
  }

  /// A side that may be dead is not wrong until it is compiled. It gets a warning, and the other
  /// side goes on alone.
  Value recover() {
    Side &bad = sides[!sides[0].failed];
    if (splits && context.host && sides[0].failed != sides[1].failed)
      context.split(condition);
    if (!loose || (sides[0].failed && sides[1].failed) || !context.hasErrorsSince(bad.firstReport))
      throw Failure();

    auto first =
        std::find_if(context.reports.begin() + bad.firstReport, context.reports.end(), isError);
    if (!first->isDeliberate && bad.firstReport < limits::errors) {
      first->isWarning = true;
      if (!context.position.inPrelude())
        first->notes.push_back({context.position, std::string("it is an error when this is ") +
                                                      (sides[0].failed ? "true" : "false")});
    }
    context.reports.erase(std::remove_if(first, context.reports.end(), isError),
                          context.reports.end());
    return keep(sides[sides[0].failed]);
  }

  /// Gives both values one form, and notes the tiles in which they differ.
  void align(Value &a, Value &b) {
    if (a.is(Kind::Poison) || b.is(Kind::Poison)) {
      a = Value::of(Kind::Poison);
      return;
    }
    if (a.given() != b.given()) {
      InBlock inBlock(context, sides[a.given()].block);
      (a.given() ? b : a) = placeholderFor(context, a.given() ? a : b);
    }
    if (a.is(Kind::Tile) && b.is(Kind::Tile))
      return alignTiles(a, b);
    if (context.host && a.is(Kind::Tensor) && b.is(Kind::Tensor) && a.name != b.name) {
      if (splits &&
          (a.items.size() != b.items.size() || !a.type.overlaps(b.type) || a.access != b.access))
        context.split(condition);
      a = context.host->either(condition, a, sides[0].statements, b, sides[1].statements);
      return;
    }
    if (loose && a.is(Kind::Type) && b.is(Kind::Type)) {
      a.type = TypeSet::either(a.type, b.type);
      return;
    }
    bool alike = a.kind == b.kind && a.items.size() == b.items.size() && a.name == b.name &&
                 a.declaration == b.declaration && (!a.is(Kind::Type) || a.type.sameAs(b.type)) &&
                 (a.shape.empty() ||
                  (loose ? a.shape == b.shape : !differ(context, a.shape[0], b.shape[0])));
    if (!alike && splits)
      context.split(condition);
    if (!alike)
      context.fail("one side of this gives " + a.str() + ", and the other " + b.str());
    if (!a.is(Kind::Tensor))
      for (auto [left, right] : llvm::zip(a.items, b.items))
        align(left, right);
  }

  void alignTiles(Value &a, Value &b) {
    if (identical(a, b))
      return;
    if (loose) {
      a = either(a, b);
      return;
    }
    if (splits && (a.isLiteral || b.isLiteral || !a.type.sameAs(b.type)))
      context.split(condition);
    TypeSet type = commonType(context, {a, b}, "'if'");
    Extents shape = commonShape(context, {a, b});
    for (Value *value : {&a, &b}) {
      InBlock inBlock(context, sides[value == &b].block);
      *value = broadcastTo(context, convertTo(context, *value, type), shape, "a side of 'if'");
    }
    differing.emplace_back(&a, &b);
  }

  /// A tile of lower rank is described with leading extents of 1, which broadcasts the same.
  Value either(const Value &a, const Value &b) {
    Value joined = Value::of(Kind::Tile);
    joined.isLiteral = a.isLiteral && b.isLiteral && a.type.sameAs(b.type);
    auto typesOf = [&](const Value &value) {
      if (!value.isLiteral || joined.isLiteral)
        return value.type;
      TypeSet all = TypeSet::ofVariable({}, {});
      return value.type.contains(DType::F64) ? all.filter(isFloat) : all;
    };
    joined.type = TypeSet::either(typesOf(a), typesOf(b));
    for (size_t back = std::max(a.shape.size(), b.shape.size()); back > 0; --back) {
      auto extent = [&](const Extents &shape) {
        return back > shape.size() ? context.terms.integer(1) : shape[shape.size() - back];
      };
      const Term *chosen = context.terms.apply(Fn::Select, DType::I64,
                                               {condition.term, extent(a.shape), extent(b.shape)});
      joined.shape.push_back(chosen->bare());
    }
    if (!joined.shape.empty())
      return joined;
    const Term *terms[] = {condition.term, a.term, b.term};
    joined.term = a.type.sameAs(joined.type) && b.type.sameAs(joined.type)
                      ? context.terms.apply(Fn::Select, joined.type, terms)
                      : context.terms.opaque(joined.type, latestStage(terms), terms);
    return joined;
  }

  /// The formula for a joined scalar. Sides that agree owe nothing to the condition.
  const Term *termOf(const Value &a, const Value &b) {
    if (!a.isScalar() || a.term == b.term)
      return a.term;
    return context.terms.apply(Fn::Select, a.type, {condition.term, a.term, b.term});
  }

  Value select(const Value &a, const Value &b) {
    if (a.type.known() == DType::Bool && a.term->integer() == 0 && b.term->integer() == 1)
      return applyFunction(context, Fn::Not, condition);
    if (a.term != b.term)
      return applyTyped(context, Fn::Select, a.type, {condition, a, b});
    // A placeholder borrows the term of the value that it stands for, but is not that value.
    return context.make(a.type, {}, [&](Emitter &emitter, const RefType &type) {
      return emitter.map(Fn::Select, type, context.refsOf({condition, a, b}), false);
    });
  }

  /// Leaves the joined values on the first side.
  void choose() {
    Emitter *emitter = context.emit();
    bool hasOps = emitter && sides[0].block &&
                  !(emitter->isEmpty(sides[0].block) && emitter->isEmpty(sides[1].block));
    std::optional<Scalar> known = condition.constant();
    Refs results(differing.size());
    if (known && hasOps)
      emitter->splice(sides[!known->asBool()].block);
    // Constants, as the flags of jumps are, say more to later passes outside the `scf.if`.
    Body bodies[] = {{sides[0].block}, {sides[1].block}};
    llvm::SmallVector<Ref *> yielded;
    for (auto [pair, result] : llvm::zip(differing, results)) {
      auto [a, b] = pair;
      if (known) {
        result = context.refOf(known->asBool() ? *a : *b);
      } else if (emitter && a->isScalar() && (!hasOps || (a->constant() && b->constant()))) {
        result = context.refOf(select(*a, *b));
      } else {
        bodies[0].results.push_back(context.refOf(*a));
        bodies[1].results.push_back(context.refOf(*b));
        yielded.push_back(&result);
      }
    }
    if (emitter && !known && (hasOps || !yielded.empty()))
      for (auto [result, ref] :
           llvm::zip(yielded, emitter->branch(condition.ref, bodies[0], bodies[1])))
        *result = ref;
    for (auto [pair, ref] : llvm::zip(differing, results)) {
      pair.first->term = termOf(*pair.first, *pair.second);
      pair.first->ref = ref;
      pair.first->presence = nullptr;
    }
  }

  Context &context;
  const Value &condition;
  /// The condition is fixed but has no value yet, so the sides need not agree.
  bool splits;
  /// Then a kernel is only checked, and a rough description of either side will do.
  bool loose;
  Side sides[2];
  std::vector<std::pair<Value *, Value *>> differing;
};

} // namespace

Value branch(Context &context, const Value &condition, llvm::function_ref<Value()> onTrue,
             llvm::function_ref<Value()> onFalse) {
  auto nesting = context.nest();
  if (std::optional<bool> live = context.assumed(condition))
    return *live ? onTrue() : onFalse();
  // On the heap, because branches nest deeply.
  return std::make_unique<Join>(context, condition)->run(onTrue, onFalse);
}

Value placeholderFor(Context &context, Value value) {
  for (Value *leaf : value.leaves()) {
    if (!context.emitter || leaf->constant())
      continue;
    Value zero = context.constant(Scalar{*leaf->type.known(), 0});
    leaf->ref = context.refOf(broadcastTo(context, zero, leaf->shape, "zero"));
  }
  return value;
}

} // namespace tile::frontend
