// Element-wise functions, and the matrix product.
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Shapes.h"

namespace tile::frontend {
namespace {

Value plain(const BuiltinCall &call) {
  return applyFunction(call.context, call.builtin.fn, call.arguments, call.name());
}

Value fastUnlessExact(const BuiltinCall &call) {
  bool exact = isSet(call.context, call[1], call.what(1));
  return applyFunction(call.context, call.builtin.fn, call[0], call.name(), !exact);
}

Value exactUnlessFast(const BuiltinCall &call) {
  bool fast = isSet(call.context, call[1], call.what(1));
  bool exact = isSet(call.context, call[2], call.what(2));
  return applyFunction(call.context, call.builtin.fn, call[0], call.name(), fast && !exact);
}

/// It takes `exact=` so that a kernel can ask for accuracy without knowing which forms are fast.
Value alwaysExact(const BuiltinCall &call) {
  asFlag(call.context, call.arguments.back(), "'exact'");
  return applyFunction(call.context, call.builtin.fn, llvm::ArrayRef(call.arguments).drop_back(),
                       call.name());
}

Value rounding(const BuiltinCall &call) {
  Value operand = settle(call.context, call.tile(0));
  if (operand.type.filter(isFloat).empty())
    return operand;
  Value result = plain(call);
  if (!operand.type.known() && !result.type.sameAs(operand.type))
    result = cast(call.context, result, operand.type);
  return result;
}

Value where(const BuiltinCall &call) {
  asBools(call.context, call[0], call.what(0));
  return plain(call);
}

Value bitcast(const BuiltinCall &call) {
  TypeSet type = asType(call.context, call[0], call.what(0));
  Value operand = settle(call.context, call.tile(1));
  auto rule = [](DType from, DType to) {
    bool fits = byteWidth(from) == byteWidth(to) && (to != DType::Bool || from == to);
    return fits ? std::optional(to) : std::nullopt;
  };
  if (TypeSet::map(operand.type, type, rule).empty())
    call.context.fail("'bitcast' cannot make " + type.str() + " from " + operand.type.str() +
                      ": the widths must be equal, and the result not bool");
  return operand.type.sameAs(type) ? operand : applyTyped(call.context, Fn::Bitcast, type, operand);
}

std::optional<DType> productType(DType a, DType b) {
  if (a != b && !(isFp8(a) && isFp8(b)))
    return std::nullopt;
  if (isFloat(a))
    return a == DType::F64 ? a : DType::F32;
  return a == DType::I8 || a == DType::U8 ? std::optional(DType::I32) : std::nullopt;
}

Value mma(const BuiltinCall &call) {
  Context &context = call.context;
  const Value &a = call.tile(0);
  const Value &b = call.tile(1);
  if (a.shape.size() != 2 || b.shape.size() != 2 || differ(context, a.shape[1], b.shape[0]))
    context.failShapes("'mma' multiplies [M, K] by [K, N], but is given " + str(a.shape) + " and " +
                           str(b.shape),
                       a.shape, b.shape);
  TypeSet type = TypeSet::map(a.type, b.type, productType);
  if (type.empty())
    context.fail("'mma' needs operands of one type, a float or an 8-bit integer, but is given " +
                 a.type.str() + " and " + b.type.str());
  Extents shape = {a.shape[0], b.shape[1]};
  Value accumulator;
  if (call[2].given()) {
    if (!call.tile(2).isLiteral && !call[2].type.overlaps(type))
      context.fail("'mma' of " + a.type.str() + " sums in " + type.str() +
                   ", but the accumulator is " + call[2].type.str());
    accumulator = broadcastTo(context, convertTo(context, call[2], type), shape, "the accumulator");
  }
  bool fast = isSet(context, call[3], call.what(3));
  return context.make(type, shape, [&](Emitter &emitter, const RefType &result) {
    return emitter.mma(result, a.ref, b.ref, accumulator.ref, fast);
  });
}

constexpr Builtin table[] = {
    {"abs", "x", plain, Fn::Abs},
    {"cdiv", "a b", plain, Fn::CeilDiv},
    {"next_pow2", "x", plain, Fn::NextPow2},
    {"minimum", "a b", plain, Fn::Min},
    {"maximum", "a b", plain, Fn::Max},
    {"fma", "a b c", plain, Fn::Fma},
    {"exp", "x exact?", fastUnlessExact, Fn::Exp},
    {"exp2", "x exact?", fastUnlessExact, Fn::Exp2},
    {"log", "x exact?", fastUnlessExact, Fn::Log},
    {"log2", "x exact?", fastUnlessExact, Fn::Log2},
    {"sqrt", "x exact?", fastUnlessExact, Fn::Sqrt},
    {"rsqrt", "x exact?", fastUnlessExact, Fn::Rsqrt},
    {"tanh", "x fast? exact?", exactUnlessFast, Fn::Tanh},
    {"div", "a b exact?", alwaysExact, Fn::Div},
    {"pow", "a b exact?", alwaysExact, Fn::Pow},
    {"log1p", "x exact?", alwaysExact, Fn::Log1p},
    {"sin", "x exact?", alwaysExact, Fn::Sin},
    {"cos", "x exact?", alwaysExact, Fn::Cos},
    {"erf", "x exact?", alwaysExact, Fn::Erf},
    {"floor", "x", rounding, Fn::Floor},
    {"ceil", "x", rounding, Fn::Ceil},
    {"round", "x", rounding, Fn::Round},
    {"where", "condition a b", where, Fn::Select},
    {"bitcast", "type t", bitcast},
    {"mma", "a b acc? fast?", mma},
};

} // namespace

llvm::ArrayRef<Builtin> mathBuiltins() { return table; }

} // namespace tile::frontend
