#include "compiler/frontend/evaluator/Arithmetic.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Shapes.h"

namespace tile::frontend {
namespace {

constexpr std::pair<std::string_view, Fn> binaryFunctions[] = {
    {"+", Fn::Add},  {"-", Fn::Sub}, {"*", Fn::Mul},   {"/", Fn::Div}, {"//", Fn::FloorDiv},
    {"%", Fn::Mod},  {"&", Fn::And}, {"|", Fn::Or},    {"^", Fn::Xor}, {"<<", Fn::Shl},
    {">>", Fn::Shr}, {"==", Fn::Eq}, {"!=", Fn::Ne},   {"<", Fn::Lt},  {"<=", Fn::Le},
    {">", Fn::Lt},   {">=", Fn::Le}, {"and", Fn::And}, {"or", Fn::Or}};

/// The type that `fn` computes in, for operands that have met in `type`.
std::optional<DType> workingType(Fn fn, DType type) {
  if (accepts(fn, type))
    return type;
  if (type == DType::Bool && accepts(fn, DType::I64))
    return DType::I64;
  if (!isFloat(type) && accepts(fn, DType::F32))
    return DType::F32;
  return std::nullopt;
}

/// Literals combine in 64 bits, and stay literals.
Value combineLiterals(Context &context, Fn fn, llvm::ArrayRef<Value> operands,
                      std::string_view what) {
  DType type = fn == Fn::Div ? DType::F64 : DType::I64;
  for (const Value &operand : operands)
    type = std::max(type, *operand.type.known());
  if (!accepts(fn, type))
    context.fail(std::string(what) + " is not defined on floats");
  llvm::SmallVector<Value, 2> typed;
  for (const Value &operand : operands)
    typed.push_back(convertTo(context, operand, type));
  Value result = applyTyped(context, fn, isComparison(fn) ? DType::Bool : type, typed);
  if (fn == Fn::Neg && type == DType::U64 && result.term->integer() != INT64_MIN)
    context.fail("the negative of " + operands[0].str() + " does not fit in i64");
  if (result.type.known() == DType::U64 && (fn == Fn::Neg || result.term->integer() >= 0))
    result = cast(context, result, DType::I64);
  result.isLiteral = !isComparison(fn);
  return result;
}

Value sameType(Context &context, TypeSet left, TypeSet right) {
  if (left.sameAs(right) || !left.overlaps(right))
    return context.boolean(left.sameAs(right));
  if (!left.reference() || !right.reference())
    return Value::ofTerm(context.terms.opaque(DType::Bool, Stage::Static));
  auto is = [&](TypeSet set, DType type) {
    if (set.known())
      return context.boolean(true);
    return Value::ofTerm(context.terms.isType(set.variableName(), type));
  };
  Value any = context.boolean(false);
  for (DType type : left.candidates())
    if (right.contains(type))
      any =
          applyFunction(context, Fn::Or,
                        {any, applyFunction(context, Fn::And, {is(left, type), is(right, type)})});
  return any;
}

} // namespace

Value applyTyped(Context &context, Fn fn, TypeSet result, llvm::ArrayRef<Value> operands,
                 bool fast) {
  Extents shape = commonShape(context, operands);
  const Term *term = nullptr;
  if (shape.empty()) {
    llvm::SmallVector<const Term *, 3> terms;
    for (const Value &operand : operands)
      terms.push_back(operand.term);
    term = context.terms.apply(fn, result, terms);
    Value known = Value::ofTerm(term);
    if (term->constant())
      return known;
    if (std::optional<size_t> same = unchangedOperand(fn, terms)) {
      known.ref = operands[*same].ref;
      return known;
    }
  }
  Refs inputs;
  for (const Value &operand : operands)
    inputs.push_back(context.refOf(raiseRank(context, operand, shape.size())));
  Value value = context.make(result, shape, [&](Emitter &emitter, const RefType &type) {
    return emitter.map(fn, type, inputs, fast && type.element == DType::F32);
  });
  value.term = term;
  return value;
}

Value applyFunction(Context &context, Fn fn, llvm::ArrayRef<Value> operands, std::string_view what,
                    bool fast) {
  llvm::ArrayRef<Value> alike = operands.drop_front(fn == Fn::Select);
  TypeSet met = commonType(context, alike, what);
  for (const Value &operand : alike)
    if (!accepts(fn, DType::TF32) && operand.type.filter(std::not_fn(isStorageOnly)).empty())
      context.fail(std::string(what) + " is not defined on " + operand.type.str() +
                   ", which has no arithmetic; cast it first, as in f32(...)");
  TypeSet type = met.map([&](DType candidate) { return workingType(fn, candidate); });
  if (type.empty())
    context.fail(std::string(what) + " is not defined on " + met.str());

  llvm::SmallVector<Value, 3> typed(operands.take_front(fn == Fn::Select));
  for (const Value &operand : alike)
    typed.push_back(convertTo(context, operand, type));
  return applyTyped(context, fn, isComparison(fn) ? DType::Bool : type, typed, fast);
}

Value unaryOperator(Context &context, std::string_view symbol, const Value &operand) {
  std::string what = quoted(symbol);
  asTile(context, operand, "the operand of " + what);
  if (symbol == "+")
    return operand;
  if (symbol == "not")
    asBools(context, operand, "the operand of " + what);
  Fn fn = symbol == "-" ? Fn::Neg : Fn::Not;
  if (operand.isLiteral)
    return combineLiterals(context, fn, operand, what);
  return applyFunction(context, fn, operand, what);
}

Value binaryOperator(Context &context, std::string_view symbol, const Value &left,
                     const Value &right) {
  using Kind = Value::Kind;
  if (symbol == "..")
    return Value::of(Kind::Range, {asIndex(context, left, "the begin of a range"),
                                   asIndex(context, right, "the end of a range")});
  if (left.is(Kind::Type) && right.is(Kind::Type) && (symbol == "==" || symbol == "!=")) {
    Value same = sameType(context, left.type, right.type);
    return symbol == "==" ? same : applyFunction(context, Fn::Not, same);
  }
  if (left.is(Kind::List) && right.is(Kind::List) && symbol == "+") {
    Value joined = left;
    llvm::append_range(joined.items, right.items);
    if (joined.items.size() > limits::items)
      context.fail("a list may have at most " + std::to_string(limits::items) + " items");
    return joined;
  }

  std::string what = quoted(symbol);
  Fn fn = llvm::find_if(binaryFunctions, [&](auto row) { return row.first == symbol; })->second;
  Value operands[] = {left, right};
  for (const Value &operand : operands)
    if (symbol == "and" || symbol == "or")
      asBools(context, operand, "an operand of " + what);
  if (left.isLiteral && right.isLiteral) {
    if (symbol == ">" || symbol == ">=")
      std::swap(operands[0], operands[1]);
    return combineLiterals(context, fn, operands, what);
  }
  if (symbol == ">" || symbol == ">=") {
    // Messages keep the order of the source.
    commonType(context, operands, what);
    commonShape(context, operands);
    std::swap(operands[0], operands[1]);
  }
  return applyFunction(context, fn, operands, what, /*fast=*/fn == Fn::Div);
}

} // namespace tile::frontend
