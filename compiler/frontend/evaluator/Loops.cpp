#include "compiler/frontend/evaluator/Loops.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Branches.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Expressions.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Statements.h"

namespace tile::frontend {
namespace {

/// Makes a loop the target of `break` and `continue`.
class JumpTarget {
public:
  explicit JumpTarget(Context &context)
      : scope(context.scopes),
        looping(context.frame->looping, context.scopes.declare({.value = context.boolean(true)})),
        breaks(context.frame->breaks, false) {
    // Code that runs has not returned. Saying so shows whether this loop returns.
    context.scopes.assign(context.frame->active, context.boolean(true));
  }

private:
  Scopes::Scope scope;
  llvm::SaveAndRestore<Slot> looping;
  llvm::SaveAndRestore<bool> breaks;
};

/// After a loop, only a `return` is still under way.
void resume(Context &context, const Value &active) {
  const Frame &frame = *context.frame;
  for (Slot slot : {frame.running, frame.active, frame.looping})
    if (slot >= 0)
      context.scopes.assign(slot, active);
}

void executeTrip(Context &context, const ast::Statement &loop, const Value &index) {
  Scopes::Scope scope(context.scopes);
  if (loop.target)
    context.declare({loop.target->text, loop.target->position, index});
  execute(context, loop.body);
}

/// Unsigned, because the bounds may be further apart than an i64 can say.
std::optional<uint64_t> tripCount(Context &context, const Value &sequence) {
  std::optional<int64_t> begin = sequence.items[0].term->integer();
  std::optional<int64_t> end = sequence.items[1].term->integer();
  std::optional<int64_t> stride = strideOf(context, sequence).term->integer();
  if (!begin || !end || !stride)
    return std::nullopt;
  return *begin < *end ? (static_cast<uint64_t>(*end) - *begin - 1) / *stride + 1 : 0;
}

void unroll(Context &context, const ast::Statement &loop, const Value &sequence, uint64_t trips) {
  if (trips > limits::unrolledTrips)
    context.fail("'static for' would unroll " + std::to_string(trips) +
                 " trips, and the limit is " + std::to_string(limits::unrolledTrips));
  Frame &frame = *context.frame;
  {
    JumpTarget target(context);
    size_t reportCount = context.reports.size();
    uint64_t start = *sequence.items[0].term->integer();
    uint64_t stride = *strideOf(context, sequence).term->integer();
    for (uint64_t trip = 0; trip < trips && !context.hasErrorsSince(reportCount); ++trip) {
      context.step();
      context.scopes.assign(frame.running, context.scopes[frame.looping].value);
      whileRunning(context, [&] {
        executeTrip(context, loop, elementAt(sequence, context.integer(start + trip * stride)));
      });
    }
  }
  resume(context, Value(context.scopes[frame.active].value));
}

/// A loop that stays one.
class Loop {
public:
  Loop(Context &context, const ast::Statement &loop) : context(context), loop(loop) {
    for (std::string_view name : loop.assigned) {
      context.step();
      if (std::optional<Slot> slot = context.scopes.find(name);
          slot && context.scopes[*slot].isMutable)
        carried.try_emplace(*slot, context.scopes[*slot].value);
    }
    initial = refsOf(carried);
  }

  void runCounted(const Value &sequence, Stage stage) {
    mlir::Block *block = newBlock();
    Value start = argumentLike(block, context.integer(0));
    start.term = context.terms.opaque(DType::I64, stage);
    Body body = runBody(block, elementAt(sequence, start));
    addReturn(body, nullptr);
    Refs results;
    if (Emitter *emitter = context.emit())
      results =
          emitter->countedLoop(context.refOf(sequence.items[0]), context.refOf(sequence.items[1]),
                               context.refOf(strideOf(context, sequence)), initial, body,
                               proceed.term->integer() == 1 ? nullptr : context.refOf(proceed));
    finish(results, stage);
  }

  void runWhile() {
    Body test{newBlock()};
    Value condition;
    bool endless = false;
    context.scopes.record([&] {
      InBlock inBlock(context, test.block);
      bindArguments(test.block);
      Value going = context.boolean(true);
      if (loop.exits)
        going = argumentLike(test.block, going);
      // The condition may have effects, so it must not run again after a `break`.
      condition = branch(
          context, going,
          [&] {
            Value value = evaluate(context, *loop.value);
            auto position = context.at(loop.value->position);
            endless = asCondition(context, value, "the condition of 'while'").decided() == true;
            return value;
          },
          [&] { return context.boolean(false); });
      test.results = currentRefs();
      if (loop.exits)
        test.results.push_back(going.ref);
    });

    Body body = runBody(newBlock(), {});
    if (loop.exits) {
      argumentLike(body.block, proceed);
      initial.push_back(context.refOf(context.boolean(true)));
      body.results.push_back(context.refOf(proceed));
    }
    size_t flag = initial.size() - 1;
    addReturn(body, &test);
    Refs results;
    if (Emitter *emitter = context.emit()) {
      results = emitter->whileLoop(initial, test, context.refOf(condition), body);
      if (loop.exits)
        results.erase(results.begin() + flag);
    }
    finish(results, Stage::Runtime);
    if (endless && returns() && !breaks)
      resume(context, context.boolean(false));
  }

private:
  mlir::Block *newBlock() { return context.emitter ? context.emitter->newBlock() : nullptr; }

  Value argumentLike(mlir::Block *block, const Value &model) {
    return context.make(model.type, model.shape, [&](Emitter &emitter, const RefType &type) {
      return emitter.addArgument(block, type);
    });
  }

  Refs refsOf(Changes &values) {
    Refs refs;
    for (auto &[slot, value] : values)
      for (Value *leaf : value.leaves())
        refs.push_back(context.refOf(*leaf));
    return refs;
  }

  Refs currentRefs() {
    Changes current;
    for (Slot slot : llvm::make_first_range(carried))
      current[slot] = context.scopes[slot].value;
    return refsOf(current);
  }

  void bindArguments(mlir::Block *block) {
    for (auto [slot, value] : carried) {
      for (Value *leaf : value.leaves())
        *leaf = argumentLike(block, *leaf);
      context.scopes.assign(slot, std::move(value));
    }
  }

  Body runBody(mlir::Block *block, const Value &index) {
    Body body{block};
    size_t reportCount = context.reports.size();
    context.scopes.record([&] {
      InBlock inBlock(context, block);
      JumpTarget target(context);
      bindArguments(block);
      executeTrip(context, loop, index);
      body.results = currentRefs();
      proceed = context.scopes[context.frame->looping].value;
      active = context.scopes[context.frame->active].value;
      result = context.scopes[context.frame->result].value;
      breaks = context.frame->breaks;
    });
    if (context.hasErrorsSince(reportCount))
      throw Failure();
    return body;
  }

  bool returns() const { return active.decided() != true; }

  /// What a `return` inside the loop has to get out of it. A constant result needs no carrying.
  llvm::SmallVector<Value *> returned() {
    llvm::SmallVector<Value *> leaves;
    if (returns()) {
      leaves.push_back(&active);
      llvm::copy_if(result.leaves(), std::back_inserter(leaves),
                    [](Value *leaf) { return !leaf->constant(); });
    }
    return leaves;
  }

  void addReturn(Body &body, Body *test) {
    for (Value *leaf : returned()) {
      initial.push_back(
          context.refOf(leaf == &active ? context.boolean(true) : placeholderFor(context, *leaf)));
      argumentLike(body.block, *leaf);
      body.results.push_back(context.refOf(*leaf));
      if (test)
        test->results.push_back(argumentLike(test->block, *leaf).ref);
    }
  }

  void finish(const Refs &results, Stage stage) {
    size_t next = 0;
    auto replace = [&](Value &leaf, Stage earliest) {
      if (leaf.isScalar())
        leaf.term =
            context.terms.opaque(leaf.type, std::max(earliest, leaf.term->stage), leaf.term);
      leaf.ref = results.empty() ? nullptr : results[next++];
    };
    for (auto &[slot, value] : carried) {
      for (Value *leaf : value.leaves())
        replace(*leaf, Stage::Runtime);
      context.scopes.assign(slot, std::move(value));
    }
    if (!returns())
      return;
    for (Value *leaf : returned())
      replace(*leaf, stage);
    context.scopes.assign(context.frame->result, result);
    resume(context, active);
  }

  Context &context;
  const ast::Statement &loop;
  Changes carried;
  Refs initial;
  // As one trip leaves them:
  Value proceed;
  Value active;
  Value result;
  bool breaks = false;
};

} // namespace

Value asSequence(Context &context, const Value &value, std::string_view what) {
  if (!value.is(Value::Kind::Range) && !value.is(Value::Kind::Tiles))
    failKind(context, value, what, "a range 'begin..end' or tiles(...)");
  return value;
}

Value strideOf(Context &context, const Value &sequence) {
  return sequence.is(Value::Kind::Range) ? context.integer(1) : Value::ofTerm(sequence.shape[0]);
}

Value lengthOf(Context &context, const Value &sequence) {
  Value extent = applyFunction(context, Fn::Sub, {sequence.items[1], sequence.items[0]});
  return applyFunction(context, Fn::CeilDiv, {extent, strideOf(context, sequence)});
}

void executeLoop(Context &context, const ast::Statement &loop) {
  auto nesting = context.nest();
  bool isStatic = loop.kind == ast::Statement::Kind::StaticFor;
  Value sequence;
  if (loop.kind != ast::Statement::Kind::While) {
    sequence = evaluate(context, *loop.value);
    auto position = context.at(loop.value->position);
    asSequence(context, sequence, "what 'for' goes over");
  }
  if (isStatic) {
    for (const Value &bound : sequence.items)
      requireConstant(context, bound.term, "a bound of 'static for'");
    // Checking every stage of the prelude's sorting network would slow a cold start, for nothing.
    bool oneTripWillDo = !context.specialization && loop.position.inPrelude() &&
                         context.mode == Context::Mode::Block;
    if (std::optional<uint64_t> trips = tripCount(context, sequence); trips && !oneTripWillDo)
      return unroll(context, loop, sequence, *trips);
  }
  if (context.mode == Context::Mode::Launch)
    context.fail("only the body of a kernel can loop, unless by 'static for' over fixed numbers");
  auto runner = std::make_unique<Loop>(context, loop);
  if (sequence.given())
    runner->runCounted(sequence, isStatic ? Stage::Static : Stage::Runtime);
  else
    runner->runWhile();
}

} // namespace tile::frontend
