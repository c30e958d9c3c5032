#include "compiler/frontend/evaluator/Expressions.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Branches.h"
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Calls.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Globals.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Statements.h"

#include "llvm/ADT/ScopeExit.h"

#include <cmath>

namespace tile::frontend {
namespace {

using Kind = Value::Kind;
using Syntax = ast::Expression::Kind;

Value literal(Context &context, Scalar number) {
  Value value = context.constant(number);
  value.isLiteral = true;
  return value;
}

Value predefined(Context &context, std::string_view name) {
  if (name == "true" || name == "false")
    return context.boolean(name == "true");
  if (name == "inf" || name == "nan")
    return literal(context, Scalar::fromDouble(DType::F64, name == "inf" ? INFINITY : NAN));
  if (name == "new")
    return Value::of(Kind::New);
  Value count = Value::ofTerm(context.terms.name(smCountName, DType::I64, Stage::Runtime));
  if (context.emitter)
    count.ref = context.emitter->smCount();
  return count;
}

[[noreturn]] void failUnknown(Context &context, std::string_view name) {
  if (llvm::is_contained(context.gridIndices, name))
    context.fail(quoted(name) + " is an index of the grid, and has a value only in the body");
  std::vector<std::string_view> names =
      visibleNames(context.program, context.scopes, context.position);
  context.charge(names.size());
  context.fail(describeUnknown(name, names));
}

Value lookUp(Context &context, std::string_view name) {
  if (std::optional<Slot> slot = context.scopes.find(name)) {
    if (context.scopes[*slot].value.is(Kind::Poison))
      throw Failure();
    return context.scopes[*slot].value;
  }
  std::vector<const ast::Declaration *> found =
      findDeclarations(context.program, context.position, name, context.host);
  if (found.size() > 1)
    context.fail(quoted(name) + " is declared in more than one imported file",
                 {{found[0]->position, "one is here"}, {found[1]->position, "another is here"}});
  if (!found.empty() && found[0]->kind == ast::Declaration::Kind::Constant)
    return evaluateConstant(context, *found[0]);

  Value value = Value::of(found.empty() ? Kind::Builtin : Kind::Declared);
  value.name = name;
  value.declaration = found.empty() ? nullptr : found[0];
  value.builtin = found.empty() ? findBuiltin(name) : nullptr;
  if (value.declaration || value.builtin)
    return value;
  if (std::optional<DType> type = parseDType(name))
    return Value::ofType(*type);
  if (!isBuiltIn(name))
    failUnknown(context, name);
  return predefined(context, name);
}

/// A chain such as `a + b + c` leans left, and may be longer than the stack is deep.
Value evaluateChain(Context &context, const ast::Expression &last) {
  std::optional<llvm::SaveAndRestore<std::optional<Context::RangeReads>>> inRange;
  if (last.text == "..")
    inRange.emplace(context.rangeReads, Context::RangeReads{context.frame});
  llvm::SmallVector<const ast::Expression *> links = {&last};
  while (links.back()->operands[0]->kind == Syntax::Binary)
    links.push_back(links.back()->operands[0]);
  Value value = evaluate(context, *links.back()->operands[0]);
  for (const ast::Expression *link : llvm::reverse(links)) {
    auto combine = [&] {
      Value right = evaluate(context, *link->operands[1]);
      auto position = context.at(link->position);
      context.step();
      value = binaryOperator(context, link->text, value, right);
    };
    // Nothing short-circuits, but `present(x) and x[i] > 0` should mean what it says.
    bool isLogical = link->text == "and" || link->text == "or";
    if (isLogical && value.decided() == (link->text == "or"))
      context.attemptIfPresent(combine);
    else
      combine();
  }
  return value;
}

size_t weightOf(const Value &value) {
  size_t weight = value.items.size();
  for (const Value &item : value.items)
    weight += weightOf(item);
  return weight;
}

Value evaluateGroup(Context &context, const ast::Expression &group) {
  Value value = Value::of(group.kind == Syntax::Tuple ? Kind::Tuple : Kind::List);
  for (const ast::Expression *item : group.operands) {
    value.items.push_back(evaluate(context, *item));
    if (value.is(Kind::List) && !value.items.back().isScalar())
      failKind(context, value.items.back(), "an item of a list", "a scalar");
  }
  if (weightOf(value) > limits::items)
    context.fail("a tuple may hold at most " + std::to_string(limits::items) +
                 " values, counting nested ones");
  return value;
}

Value evaluateIf(Context &context, const ast::Expression &expression, bool forValue) {
  const ast::Expression &test = *expression.operands[0];
  Value condition = evaluate(context, test);
  {
    auto position = context.at(test.position);
    asCondition(context, condition, "the condition of 'if'");
  }
  if (forValue && expression.elseBlock.empty())
    return executeForValue(context, expression.elseBlock);
  auto run = [&](const ast::Block &block) {
    if (forValue)
      return executeForValue(context, block);
    execute(context, block);
    return Value();
  };
  return branch(
      context, condition, [&] { return run(expression.thenBlock); },
      [&] { return run(expression.elseBlock); });
}

Value evaluateAny(Context &context, const ast::Expression &expression) {
  switch (expression.kind) {
  case Syntax::Number:
    return literal(context, expression.number);
  case Syntax::Name:
    return lookUp(context, expression.text);
  case Syntax::Unary:
    return unaryOperator(context, expression.text, evaluate(context, *expression.operands[0]));
  case Syntax::Binary:
    return evaluateChain(context, expression);
  case Syntax::Call:
    return evaluateCall(context, expression);
  case Syntax::Index:
    return read(context, evaluatePlace(context, expression));
  case Syntax::Member:
    return member(context, evaluate(context, *expression.operands[0]), expression.text);
  case Syntax::Tuple:
  case Syntax::List:
    return evaluateGroup(context, expression);
  case Syntax::If:
    return evaluateIf(context, expression, /*forValue=*/true);
  default:
    Value value = Value::of(expression.kind == Syntax::Whole ? Kind::Whole : Kind::String);
    value.name = expression.text;
    return value;
  }
}

} // namespace

Value evaluate(Context &context, const ast::Expression &expression) {
  auto position = context.at(expression.position);
  auto nesting = context.nest();
  context.step();
  Value value = evaluateAny(context, expression);
  if (value.is(Kind::Poison))
    throw Failure();
  if (!value.given())
    context.fail("this call gives no value");
  if (!value.items.empty())
    context.charge(weightOf(value) / 4);
  context.observe(expression.position, expression.kind, value);
  return value;
}

Value evaluatePlace(Context &context, const ast::Expression &expression) {
  auto position = context.at(expression.position);
  if (expression.kind != Syntax::Index)
    context.fail("this must be written as an index expression, such as x[i]");
  Value place = Value::of(Kind::Place);
  for (const ast::Expression *operand : expression.operands)
    place.items.push_back(evaluate(context, *operand));
  return place;
}

void evaluateForEffect(Context &context, const ast::Expression &expression) {
  auto position = context.at(expression.position);
  auto nesting = context.nest();
  if (expression.kind == Syntax::If) {
    evaluateIf(context, expression, /*forValue=*/false);
  } else if (expression.kind == Syntax::Call) {
    int64_t effects = context.effects;
    if (evaluateCall(context, expression).given() && context.effects == effects)
      context.warn("the result of this call is not used, and it has no other effect");
  } else {
    evaluate(context, expression);
    context.fail(
        "this value is not used; a function gives one by 'return', and a line goes on only "
        "if it ends in an operator");
  }
}

Value evaluateConstant(Context &context, const ast::Declaration &constant) {
  auto [entry, isNew] = context.constants.try_emplace(&constant);
  std::optional<Value> &known = entry->second;
  if (!isNew && !known)
    context.fail("the constant " + quoted(constant.name) + " is defined in terms of itself");
  if (known)
    return *known;

  llvm::scope_exit forgetFailure([&] {
    if (!known)
      context.constants.erase(&constant);
  });
  FrameScope frame(context);
  llvm::SaveAndRestore mode(context.mode, Context::Mode::Launch);
  llvm::SaveAndRestore<HostBuilder *> host(context.host, nullptr);
  llvm::SaveAndRestore calls(context.calls, {});
  Value value = evaluate(context, *constant.value);
  auto position = context.at(constant.value->position);
  for (Value *leaf : value.leaves()) {
    if (!leaf->constant())
      context.fail("the constant " + quoted(constant.name) + " is known only at run time");
    leaf->term = context.terms.atStage(leaf->term, Stage::Static);
  }
  known = value;
  return value;
}

} // namespace tile::frontend
