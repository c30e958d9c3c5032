#include "compiler/frontend/evaluator/Conversions.h"

#include "compiler/frontend/evaluator/Arithmetic.h"

namespace tile::frontend {
namespace {

DType defaultType(const Value &literal) {
  return literal.type.known() == DType::F64 ? DType::F32 : *literal.type.known();
}

} // namespace

void failKind(Context &context, const Value &value, std::string_view what,
              std::string_view wanted) {
  if (value.is(Value::Kind::Poison))
    throw Failure();
  if (value.is(Value::Kind::Absent)) {
    context.report(quoted(value.name) + " was left out; use it only under 'if present(" +
                   std::string(value.name) + ")'");
    context.reports.back().usesAbsent = true;
    throw Failure();
  }
  std::string message =
      std::string(what) + " must be " + std::string(wanted) + ", but is " + value.str();
  if (value.is(Value::Kind::Tensor) && context.host)
    message += "; only a kernel can read a tensor";
  else if (value.is(Value::Kind::Tensor))
    message += "; index it to read from it";
  context.fail(message);
}

Value asTile(Context &context, const Value &value, std::string_view what) {
  if (!value.is(Value::Kind::Tile))
    failKind(context, value, what, "a scalar or a tile");
  return value;
}

Value asBools(Context &context, const Value &value, std::string_view what) {
  if (!value.is(Value::Kind::Tile) || !value.type.contains(DType::Bool))
    failKind(context, value, what, "bool");
  return value;
}

Value asCondition(Context &context, const Value &value, std::string_view what) {
  if (!asBools(context, value, what).isScalar())
    context.fail(std::string(what) + " must be one bool, but is " + value.str() +
                 "; use any(...), all(...) or where(...)");
  return value;
}

Value asIndices(Context &context, const Value &value, std::string_view what) {
  if (!value.is(Value::Kind::Tile) || value.type.filter(isInteger).empty())
    failKind(context, value, what, "an integer");
  return convertTo(context, value, DType::I64);
}

Value asIndex(Context &context, const Value &value, std::string_view what) {
  if (!value.isScalar())
    failKind(context, value, what, "one integer");
  return asIndices(context, value, what);
}

TypeSet asType(Context &context, const Value &value, std::string_view what) {
  if (!value.is(Value::Kind::Type))
    failKind(context, value, what, "a type");
  return value.type;
}

void requireConstant(Context &context, const Term *term, std::string_view what) {
  if (term->stage == Stage::Runtime)
    context.fail(std::string(what) + " must be constant, but is known only at run time; it may " +
                 "depend on literals, dimensions, and 'const' and 'tune' names");
  if (term->constant())
    return;
  context.terms.collectNames(term, context.compiledIn);
  if (context.specialization)
    context.fail(std::string(what) + " must be constant, but " + quoted(term->str()) +
                 " has no value; give it one, as with -D");
}

Value asFlag(Context &context, const Value &value, std::string_view what) {
  if (!value.given())
    return context.boolean(false);
  requireConstant(context, asCondition(context, value, what).term, what);
  return value;
}

bool isSet(Context &context, const Value &flag, std::string_view what) {
  return asFlag(context, flag, what).term->integer() == 1;
}

Value settle(Context &context, Value value) {
  for (Value *leaf : value.leaves())
    if (leaf->isLiteral)
      *leaf = convertTo(context, *leaf, defaultType(*leaf));
  return value;
}

TypeSet commonType(Context &context, llvm::ArrayRef<Value> operands, std::string_view what) {
  TypeSet type = DType::Bool;
  for (const Value &operand : operands) {
    if (asTile(context, operand, "an operand of " + std::string(what)).isLiteral)
      continue;
    TypeSet joined = TypeSet::map(type, operand.type, promote);
    if (joined.empty())
      context.fail(std::string(what) + " cannot mix " + type.str() + " and " + operand.type.str() +
                   "; cast one of them");
    type = joined;
  }
  bool allLiterals = llvm::all_of(operands, [](const Value &value) { return value.isLiteral; });
  for (const Value &operand : operands) {
    if (!operand.isLiteral)
      continue;
    DType own = defaultType(operand);
    type = type.map([&](DType met) {
      bool yields = isFloat(met) || (isInteger(met) && isInteger(own));
      return yields ? (allLiterals ? std::max(met, own) : met) : own;
    });
  }
  return type;
}

Value cast(Context &context, const Value &value, TypeSet type) {
  if (!value.type.sameAs(type))
    return applyTyped(context, Fn::Cast, type, value);
  Value same = value;
  same.isLiteral = false;
  return same;
}

Value literalFits(Context &context, const Value &value, TypeSet type) {
  Value fits = context.boolean(true);
  if (!value.isLiteral || !value.constant() || type.variableName().empty())
    return fits;
  for (DType candidate : type.candidates()) {
    if (fitLiteral(*value.constant(), candidate))
      continue;
    Value is = Value::ofTerm(context.terms.isType(type.variableName(), candidate));
    fits = applyFunction(context, Fn::And, {fits, applyFunction(context, Fn::Not, is)});
  }
  return fits;
}

Value convertTo(Context &context, const Value &value, TypeSet type) {
  if (!value.isLiteral || !value.constant())
    return cast(context, value, type);
  Scalar literal = *value.constant();
  if (type.filter([&](DType to) { return fitLiteral(literal, to).has_value(); }).empty())
    context.fail(value.str() +
                 (isFloat(literal.type) && type.filter(isFloat).empty()
                      ? " is a float, and cannot be "
                      : " does not fit in ") +
                 type.str());
  // A kernel comes here again with its types bound, but a host does not.
  if (Value fits = context.host ? literalFits(context, value, type) : Value();
      context.canSplit(fits) && !context.decide(fits))
    context.ruleOut(value.str() + " does not fit in " + std::string(type.variableName()));
  if (!type.known())
    return cast(context, value, type);
  return Value::ofTerm(
      context.terms.constant(*fitLiteral(literal, *type.known()), value.term->stage));
}

Value widenTo(Context &context, const Value &value, TypeSet type, std::string_view what) {
  auto rule = [](DType from, DType to) {
    return widens(from, to) ? std::optional(to) : std::nullopt;
  };
  if (!asTile(context, value, what).isLiteral && TypeSet::map(value.type, type, rule).empty()) {
    std::optional<TypeRef> target = type.reference();
    std::string name = target && !target->variable.empty() ? target->variable : type.str();
    context.fail(std::string(what) + " must be " + type.str() + ", but is " + value.type.str() +
                 ", which needs a cast: " + name + "(...)");
  }
  return convertTo(context, value, type);
}

} // namespace tile::frontend
