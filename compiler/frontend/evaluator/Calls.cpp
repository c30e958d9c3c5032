#include "compiler/frontend/evaluator/Calls.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Expressions.h"
#include "compiler/frontend/evaluator/Globals.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Shapes.h"
#include "compiler/frontend/evaluator/Statements.h"

#include "llvm/ADT/ScopeExit.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

/// One argument for each formal parameter, in order. Those not given hold nothing.
std::vector<Argument> match(Context &context, std::string_view callee,
                            llvm::ArrayRef<Formal> formals, std::vector<Argument> arguments) {
  std::vector<std::string_view> names;
  for (const Formal &formal : formals)
    names.push_back(formal.name);
  std::vector<Argument> matched(formals.size(), {{}, context.position});
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    auto position = context.at(argument.position);
    size_t slot =
        argument.label.empty() ? index : llvm::find(names, argument.label) - names.begin();
    if (slot >= formals.size() && argument.label.empty())
      context.fail(quoted(callee) + " takes " +
                   (formals.empty() || formals.back().required ? "" : "at most ") +
                   counted(formals.size(), "argument", "arguments") + ", but is given " +
                   std::to_string(arguments.size()));
    if (slot >= formals.size())
      context.fail(quoted(callee) + " has no parameter " + quoted(argument.label) +
                   suggestion(argument.label, names));
    if (matched[slot].value.given())
      context.fail(quoted(names[slot]) + " is given twice");
    matched[slot] = std::move(argument);
  }
  for (auto [formal, argument] : llvm::zip(formals, matched))
    if (formal.required && !argument.value.given())
      context.fail(quoted(callee) + " needs an argument for " + quoted(formal.name));
  return matched;
}

std::vector<Argument> match(Context &context, const ast::Declaration &callee,
                            std::vector<Argument> arguments) {
  llvm::SmallVector<Formal> formals;
  for (const ast::Parameter &parameter : callee.parameters)
    formals.push_back({parameter.name, !parameter.optional && !parameter.defaultValue});
  context.charge(formals.size());
  return match(context, callee.name, formals, std::move(arguments));
}

/// `max(t, 0)` is valid, and quietly gives a wrong answer to one who meant `maximum(t, 0)`.
void warnOfUnnamedAxis(Context &context, const Builtin &builtin,
                       llvm::ArrayRef<Argument> arguments) {
  std::string name(builtin.name);
  if ((name == "max" || name == "min") && arguments.size() == 2 && arguments[1].label.empty() &&
      !arguments[0].value.isScalar() && arguments[1].value.term &&
      arguments[1].value.term->integer() == 0)
    context.warn("this 0 is an axis; write 'axis=0' if that is meant, or use '" + name + "imum'");
}

Value callBuiltin(Context &context, const Builtin &builtin, std::vector<Argument> arguments) {
  if (builtin.parameters != Builtin::variadic) {
    // `tiles` leaves out its first parameter, as Python's `range` does.
    if (builtin.name == "tiles" && arguments.size() == 2 && arguments[0].label.empty())
      arguments.insert(arguments.begin(), {context.integer(0), context.position});
    warnOfUnnamedAxis(context, builtin, arguments);
    arguments = match(context, builtin.name, builtin.formals(), std::move(arguments));
  }
  BuiltinCall call{context, builtin};
  for (Argument &argument : arguments) {
    if (builtin.parameters == Builtin::variadic && !argument.label.empty())
      context.fail(quoted(builtin.name) + " has no parameter " + quoted(argument.label));
    call.arguments.push_back(std::move(argument.value));
  }
  if (builtin.takesPlace() && !call[0].is(Kind::Place))
    context.fail("the first argument of " + quoted(builtin.name) +
                 " must be written as an index expression, such as x[i]");
  Value result = builtin.run(call);
  context.effects += !result.given() && !context.position.inPrelude();
  return result;
}

Value callExtern(Context &context, const ast::Declaration &callee,
                 std::vector<Argument> arguments) {
  if (context.mode == Context::Mode::Launch)
    context.requireBlock("an extern function");
  auto typeOf = [&](const std::optional<ast::TypeSyntax> &type, Position where) {
    FrameScope frame(context);
    auto position = context.at(where);
    if (!type || type->shape)
      context.fail("the parameters and the result of an extern function each need a scalar type");
    return asType(context, evaluate(context, *type->element), "this");
  };
  std::vector<Value> inputs;
  for (auto [parameter, argument] : llvm::zip(callee.parameters, arguments)) {
    auto position = context.at(argument.position);
    inputs.push_back(widenTo(context, argument.value, typeOf(parameter.type, parameter.position),
                             "the argument " + quoted(parameter.name)));
  }
  Extents shape = commonShape(context, inputs);
  for (Value &input : inputs)
    input = raiseRank(context, input, shape.size());
  const SourceFile &file = context.program.sources[callee.position.file];
  return context.make(typeOf(callee.results[0], callee.position), shape,
                      [&](Emitter &emitter, const RefType &type) {
                        return emitter.callExtern(callee.name, file.references.at(callee.path),
                                                  type, context.refsOf(inputs));
                      });
}

/// Declares the names in a parameter's type that are new, from its argument.
void bindNewNames(Context &context, const ast::TypeSyntax &type, const Value &argument) {
  if (!argument.is(Kind::Tile) && !argument.is(Kind::Tensor))
    return;
  if (isNewName(context.program, context.scopes, *type.element))
    context.scopes.declare(
        {type.element->text, type.element->position, member(context, argument, "dtype")});
  if (!type.shape)
    return;
  Value shape = member(context, argument, "shape");
  for (auto [index, dimension] : llvm::enumerate(*type.shape))
    if (isNewName(context.program, context.scopes, *dimension))
      context.scopes.declare({dimension->text, dimension->position,
                              shape.items.size() == type.shape->size()
                                  ? shape.items[index]
                                  : Value::ofTerm(context.terms.integer(1))});
}

void checkArgument(Context &context, const ast::Parameter &parameter, Value &value,
                   const std::string &what) {
  if (value.is(Kind::Absent))
    return;
  if (parameter.access != Access::In &&
      (!value.is(Kind::Tensor) ||
       (value.access != Access::InOut && value.access != parameter.access)))
    context.fail(what + " must be a tensor declared " +
                 (parameter.access == Access::Out ? "'out' or 'inout'" : "'inout'") + ", but is " +
                 value.str());
  if (parameter.type) {
    const Term *presence = value.presence;
    value = conformToType(context, value, *parameter.type, what);
    value.presence = presence;
  }
  if (parameter.isConstant && value.is(Kind::Tile)) {
    if (!value.isScalar())
      failKind(context, value, what, "a constant scalar");
    requireConstant(context, value.term, what);
    value.term = context.terms.atStage(value.term, Stage::Static);
  }
}

void bindParameters(Context &context, const ast::Declaration &callee,
                    std::vector<Argument> &arguments) {
  std::vector<Slot> slots;
  for (auto [parameter, argument] : llvm::zip(callee.parameters, arguments)) {
    if (!argument.value.given() && !parameter.defaultValue) {
      argument.value = Value::of(Kind::Absent);
      argument.value.name = parameter.name;
    }
    if (context.scopes.find(parameter.name)) {
      auto position = context.at(parameter.position);
      context.fail(quoted(parameter.name) + " is declared twice");
    }
    slots.push_back(context.scopes.declare(
        {parameter.name, parameter.position,
         argument.value.given() ? argument.value : Value::of(Kind::Absent)}));
  }
  // A literal takes the type that the other arguments bind.
  for (bool literals : {false, true})
    for (auto [parameter, argument] : llvm::zip(callee.parameters, arguments))
      if (parameter.type && argument.value.isLiteral == literals)
        bindNewNames(context, *parameter.type, argument.value);

  for (auto [parameter, argument, slot] : llvm::zip(callee.parameters, arguments, slots)) {
    auto position = context.at(argument.position);
    if (!argument.value.given()) {
      argument.value = evaluate(context, *parameter.defaultValue);
      if (parameter.type)
        bindNewNames(context, *parameter.type, argument.value);
    }
    checkArgument(context, parameter, argument.value,
                  "the argument " + quoted(parameter.name) + " of " + quoted(callee.name));
    context.observe(parameter.position, ast::Expression::Kind::Name, argument.value);
    context.scopes.assign(slot, std::move(argument.value));
  }
}

Value conformResult(Context &context, const ast::Declaration &callee, Value result) {
  std::string what = "the result of " + quoted(callee.name);
  if (callee.results.size() == 1)
    return conformToType(context, result, callee.results[0], what);
  if (!result.is(Kind::Tuple) || result.items.size() != callee.results.size())
    failKind(context, result, what, "a tuple of " + std::to_string(callee.results.size()));
  for (auto [item, type] : llvm::zip(result.items, callee.results))
    item = conformToType(context, item, type, what);
  return result;
}

Value inlineFunction(Context &context, const ast::Declaration &callee,
                     std::vector<Argument> arguments) {
  // A function that is given another function may be reached again through that one.
  std::vector<const ast::Declaration *> passed;
  for (const Argument &argument : arguments)
    if (argument.value.is(Kind::Declared))
      passed.push_back(argument.value.declaration);
  if (llvm::any_of(context.calls, [&](const Context::Call &call) {
        return call.callee == &callee && call.passed == passed;
      }))
    context.fail(quoted(callee.name) + " calls itself, and a function cannot be recursive");
  if (context.calls.size() >= limits::callDepth)
    context.fail("calls are nested more than " + std::to_string(limits::callDepth) + " deep");
  FrameScope frame(context);
  bindParameters(context, callee, arguments);
  Value result;
  {
    context.calls.push_back({&callee, context.position, std::move(passed)});
    llvm::scope_exit leave([&] { context.calls.pop_back(); });
    result = executeBody(context, callee);
  }
  return callee.results.empty() ? result : conformResult(context, callee, std::move(result));
}

/// Extents of tensors may be run-time values, which only a run can compare.
void conformTensorShape(Context &context, const Value &tensor, const std::vector<Value> &wanted,
                        const std::string &what) {
  Extents actual;
  Extents declared;
  for (const Value &extent : tensor.items)
    actual.push_back(extent.term);
  for (const Value &extent : wanted)
    declared.push_back(extent.term);
  std::string message = what + " has shape " + str(actual) + ", but must have " + str(declared);
  if (!llvm::equal(actual, declared, [&](auto *a, auto *b) { return !differ(context, a, b); }))
    context.failShapes(message, actual, declared);
  for (auto [extent, other] : llvm::zip(tensor.items, wanted)) {
    if (extent.term->bare() == other.term->bare() || context.mode != Context::Mode::Block)
      continue;
    Value same = applyFunction(context, Fn::Eq, {extent, other});
    if (Emitter *emitter = context.emit(); emitter && !same.constant())
      emitter->check(same.ref, message);
  }
}

} // namespace

Value conformToType(Context &context, const Value &value, const ast::TypeSyntax &type,
                    const std::string &what) {
  if (!value.is(Kind::Tensor))
    asTile(context, value, what);
  TypeSet element = asType(context, evaluate(context, *type.element), quoted(type.element->text));
  std::vector<Value> extents;
  for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
    extents.push_back(asIndex(context, evaluate(context, *(*type.shape)[axis]), "an extent"));
  size_t rank = value.is(Kind::Tensor) ? value.items.size() : value.shape.size();
  if (type.shape && rank != extents.size() && !value.isScalar())
    context.fail(what + " must have " + counted(extents.size(), "axis", "axes") + ", but " +
                 value.str() + " has " + std::to_string(rank));

  if (value.is(Kind::Tensor)) {
    if (!value.type.overlaps(element))
      context.fail(what + " must hold " + element.str() + ", but " + value.str() + " holds " +
                   value.type.str());
    if (type.shape)
      conformTensorShape(context, value, extents, what);
    return value;
  }
  Value widened = widenTo(context, value, element, what);
  if (!type.shape)
    return widened;
  Extents shape = asShape(context, Value::of(Kind::List, extents), what);
  if (!value.isScalar() &&
      !llvm::equal(value.shape, shape, [&](auto *a, auto *b) { return !differ(context, a, b); }))
    context.failShapes(what + " has shape " + str(value.shape) + ", but must have " + str(shape),
                       value.shape, shape);
  return broadcastTo(context, widened, shape, what);
}

Value evaluateCall(Context &context, const ast::Expression &expression) {
  Value callee = evaluate(context, *expression.operands[0]);
  std::vector<Argument> arguments;
  for (const ast::Expression *operand : llvm::drop_begin(expression.operands)) {
    bool isPlace = arguments.empty() && callee.builtin && callee.builtin->takesPlace() &&
                   operand->kind == ast::Expression::Kind::Index;
    arguments.push_back({isPlace ? evaluatePlace(context, *operand) : evaluate(context, *operand),
                         operand->position, operand->label});
  }
  return call(context, callee, std::move(arguments));
}

Value call(Context &context, const Value &callee, std::vector<Argument> arguments) {
  auto nesting = context.nest();
  if (callee.is(Kind::Builtin))
    return callBuiltin(context, *callee.builtin, std::move(arguments));
  if (callee.is(Kind::Type)) {
    Value operand = match(context, callee.type.str(), {{"x", true}}, std::move(arguments))[0].value;
    return cast(context, asTile(context, operand, "the operand of a cast"), callee.type);
  }
  if (!callee.is(Kind::Declared))
    failKind(context, callee, "what is called", "a function or a type");

  const ast::Declaration &declaration = *callee.declaration;
  if (declaration.isEntry() && !context.host)
    context.fail("only a host can call " + callee.str() + "; share code through a 'fn'");
  arguments = match(context, declaration, std::move(arguments));
  if (declaration.kind == ast::Declaration::Kind::Extern)
    return callExtern(context, declaration, std::move(arguments));
  if (declaration.kind == ast::Declaration::Kind::Function)
    return inlineFunction(context, declaration, std::move(arguments));
  ++context.effects;
  context.host->addCall(declaration, arguments);
  return {};
}

} // namespace tile::frontend
