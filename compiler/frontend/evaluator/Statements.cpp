#include "compiler/frontend/evaluator/Statements.h"

#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Branches.h"
#include "compiler/frontend/evaluator/Calls.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Expressions.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Loops.h"
#include "compiler/frontend/evaluator/Shapes.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;
using Syntax = ast::Expression::Kind;
using Statement = ast::Statement;

/// Calls `visit` on each name or place of a pattern, with its part of `value`.
void destructure(Context &context, const ast::Expression &pattern, const Value &value,
                 llvm::function_ref<void(const ast::Expression &, const Value &)> visit) {
  if (pattern.kind != Syntax::Tuple)
    return visit(pattern, value);
  auto position = context.at(pattern.position);
  bool poison = value.is(Kind::Poison);
  if (!poison && ((!value.is(Kind::Tuple) && !value.is(Kind::List)) ||
                  value.items.size() != pattern.operands.size()))
    failKind(context, value, "the value", "a tuple of " + std::to_string(pattern.operands.size()));
  for (auto [index, part] : llvm::enumerate(pattern.operands))
    destructure(context, *part, poison ? value : value.items[index], visit);
}

/// Whatever a `var` holds counts as a run-time value, even while it can still be folded.
Value intoVariable(Context &context, Value value) {
  if (value.is(Kind::Tile)) {
    if (value.isScalar())
      value.term = context.terms.atStage(value.term, Stage::Runtime);
    value.presence = nullptr;
    return value;
  }
  if (!value.is(Kind::Tuple) && !value.is(Kind::Span))
    failKind(context, value, "a 'var'", "a scalar, a tile, a span or a tuple of them");
  for (Value &item : value.items)
    item = intoVariable(context, std::move(item));
  return value;
}

/// Converts `value` to the type and shape that a variable has.
Value conform(Context &context, Value value, const Value &model, const std::string &what) {
  if (model.is(Kind::Tile))
    return broadcastTo(context, widenTo(context, value, model.type, what), model.shape, what);
  if (value.kind != model.kind || value.items.size() != model.items.size() ||
      (value.is(Kind::Span) && differ(context, value.shape[0], model.shape[0])))
    failKind(context, value, what, model.str());
  for (auto [item, itemModel] : llvm::zip(value.items, model.items))
    item = conform(context, std::move(item), itemModel, what);
  return value;
}

void declare(Context &context, const Statement &statement) {
  Value value = evaluate(context, *statement.value);
  auto position = context.at(statement.value->position);
  if (statement.type)
    value = conformToType(context, value, *statement.type, "the value");
  value = settle(context, std::move(value));
  bool isMutable = statement.kind == Statement::Kind::Var;
  destructure(context, *statement.target, value, [&](const ast::Expression &name, Value part) {
    if (context.host && part.isScalar())
      part = context.host->name(name.text, part);
    if (isMutable)
      part = intoVariable(context, std::move(part));
    context.declare({name.text, name.position, std::move(part), isMutable});
  });
}

void assignVariable(Context &context, const ast::Expression &name, const Value &value) {
  Value current = evaluate(context, name);
  std::optional<Slot> slot = context.scopes.find(name.text);
  if (!slot || !context.scopes[*slot].isMutable) {
    auto position = context.at(name.position);
    if (current.is(Kind::Tensor))
      context.fail("a tensor is written through an index, as in " + std::string(name.text) +
                   (current.items.empty() ? "[]" : "[i]") + " = ...");
    std::vector<Note> notes;
    if (slot)
      notes.push_back({context.scopes[*slot].position, "it is declared here"});
    context.fail(quoted(name.text) + " cannot be assigned, because it is not declared with 'var'",
                 notes);
  }
  Value converted = conform(context, value, current, "the value assigned to " + quoted(name.text));
  context.scopes.assign(*slot, intoVariable(context, std::move(converted)));
}

void assign(Context &context, const Statement &statement) {
  const ast::Expression &target = *statement.target;
  if (statement.combiner.empty()) {
    destructure(context, target, evaluate(context, *statement.value),
                [&](const ast::Expression &part, const Value &value) {
                  if (part.kind == Syntax::Name)
                    return assignVariable(context, part, value);
                  Value place = evaluatePlace(context, part);
                  auto position = context.at(part.position);
                  write(context, place, value);
                });
    return;
  }
  if (target.kind != Syntax::Index) {
    Value current = evaluate(context, target);
    Value operand = evaluate(context, *statement.value);
    return assignVariable(context, target,
                          binaryOperator(context, statement.combiner, current, operand));
  }
  Value place = evaluatePlace(context, target);
  Value current = read(context, place);
  Value operand = evaluate(context, *statement.value);
  write(context, place, binaryOperator(context, statement.combiner, current, operand));
}

void jump(Context &context, const Statement &statement) {
  Frame &frame = *context.frame;
  bool returns = statement.kind == Statement::Kind::Return;
  if (returns ? frame.inValue : frame.looping < 0)
    context.fail("a jump cannot leave an 'if' whose value is used");
  if (returns) {
    bool hasValue = statement.value != nullptr;
    if (hasValue && frame.isEntry)
      context.fail("an entry point returns no value; write to an 'out' tensor");
    if (frame.returnsValue == !hasValue)
      context.fail("either every 'return' of a function has a value, or none has");
    if (!context.mayBeDead)
      frame.returnsValue = hasValue;
    if (hasValue)
      context.scopes.assign(frame.result, evaluate(context, *statement.value));
    context.scopes.assign(frame.active, context.boolean(false));
  }
  frame.breaks |= statement.kind == Statement::Kind::Break;
  if (statement.kind != Statement::Kind::Continue && frame.looping >= 0)
    context.scopes.assign(frame.looping, context.boolean(false));
  context.scopes.assign(frame.running, context.boolean(false));
}

void executeStatement(Context &context, const Statement &statement) {
  auto position = context.at(statement.position);
  context.step();
  switch (statement.kind) {
  case Statement::Kind::Let:
  case Statement::Kind::Var:
    if (!context.attempt([&] { declare(context, statement); }))
      destructure(context, *statement.target, Value::of(Kind::Poison),
                  [&](const ast::Expression &name, const Value &poison) {
                    context.scopes.declare({name.text, name.position, poison});
                  });
    return;
  case Statement::Kind::Assign:
    return assign(context, statement);
  case Statement::Kind::Evaluate:
    return evaluateForEffect(context, *statement.value);
  case Statement::Kind::For:
  case Statement::Kind::StaticFor:
  case Statement::Kind::While:
    return executeLoop(context, statement);
  default:
    return jump(context, statement);
  }
}

void executeInScope(Context &context, llvm::ArrayRef<const Statement *> rest) {
  while (!rest.empty()) {
    context.attempt([&] { executeStatement(context, *rest.front()); });
    auto position = context.at(rest.front()->position);
    rest = rest.drop_front();
    if (!rest.empty() && context.scopes[context.frame->running].value.decided() != true)
      return whileRunning(context, [&] { executeInScope(context, rest); });
  }
}

} // namespace

FrameScope::FrameScope(Context &context)
    : scope(context.scopes, /*isolated=*/true), current(context.frame, &frame) {
  frame.running = context.scopes.declare({.value = context.boolean(true)});
  frame.active = context.scopes.declare({.value = context.boolean(true)});
  frame.result = context.scopes.declare({});
}

void whileRunning(Context &context, llvm::function_ref<void()> code) {
  const Frame &frame = *context.frame;
  Value running = context.scopes[frame.running].value;
  branch(
      context, running,
      [&] {
        context.scopes.assign(frame.running, context.boolean(true));
        context.scopes.assign(frame.result, {});
        code();
        return Value();
      },
      [&] {
        context.scopes.assign(frame.running, context.boolean(false));
        return Value();
      });
}

void execute(Context &context, llvm::ArrayRef<const Statement *> block) {
  Scopes::Scope scope(context.scopes);
  executeInScope(context, block);
}

Value executeForValue(Context &context, const ast::Block &block) {
  if (block.empty() || block.back()->kind != Statement::Kind::Evaluate)
    context.fail("an 'if' whose value is used needs an 'else', and both sides must end in a value");
  Scopes::Scope scope(context.scopes);
  llvm::SaveAndRestore inValue(context.frame->inValue, true);
  llvm::SaveAndRestore looping(context.frame->looping, -1);
  executeInScope(context, llvm::ArrayRef(block).drop_back());
  return evaluate(context, *block.back()->value);
}

Value executeBody(Context &context, const ast::Declaration &declaration) {
  Frame &frame = *context.frame;
  frame.isEntry = declaration.isEntry();
  size_t reportCount = context.reports.size();
  execute(context, declaration.body);
  if (context.hasErrorsSince(reportCount))
    throw Failure();
  Value result = context.scopes[frame.result].value;
  const Value &running = context.scopes[frame.running].value;
  if (result.given() && running.term->integer() != 0 && !running.undecided()) {
    auto position = context.at(declaration.position);
    context.fail(quoted(declaration.name) + " returns a value on some paths, but not on all");
  }
  return result;
}

} // namespace tile::frontend
