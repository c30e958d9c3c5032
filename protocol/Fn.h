// The element-wise functions of the language, and what each gives on one element. Launch-time
// expressions, constant folding and the interpreter all call `apply`, so they cannot disagree.
#pragma once

#include "protocol/Scalar.h"

#include <span>

namespace tile {

// X(enumerator, name, operands, operand types, gives a bool)
#define TILE_FUNCTIONS(X)                                                                          \
  X(Add, "add", 2, Numbers, false)                                                                 \
  X(Sub, "sub", 2, Numbers, false)                                                                 \
  X(Mul, "mul", 2, Numbers, false)                                                                 \
  X(Div, "div", 2, Floats, false)                                                                  \
  X(FloorDiv, "floordiv", 2, Numbers, false)                                                       \
  X(Mod, "mod", 2, Numbers, false)                                                                 \
  X(CeilDiv, "cdiv", 2, Integers, false)                                                           \
  X(NextPow2, "next_pow2", 1, Integers, false)                                                     \
  X(Neg, "neg", 1, Numbers, false)                                                                 \
  X(Abs, "abs", 1, Numbers, false)                                                                 \
  X(Min, "min", 2, Any, false)                                                                     \
  X(Max, "max", 2, Any, false)                                                                     \
  X(And, "and", 2, Bits, false)                                                                    \
  X(Or, "or", 2, Bits, false)                                                                      \
  X(Xor, "xor", 2, Bits, false)                                                                    \
  X(Not, "not", 1, Bits, false)                                                                    \
  X(Shl, "shl", 2, Integers, false)                                                                \
  X(Shr, "shr", 2, Integers, false)                                                                \
  X(Eq, "eq", 2, Any, true)                                                                        \
  X(Ne, "ne", 2, Any, true)                                                                        \
  X(Lt, "lt", 2, Any, true)                                                                        \
  X(Le, "le", 2, Any, true)                                                                        \
  X(Select, "select", 3, Any, false)                                                               \
  X(Fma, "fma", 3, Floats, false)                                                                  \
  X(Exp, "exp", 1, Floats, false)                                                                  \
  X(Exp2, "exp2", 1, Floats, false)                                                                \
  X(Log, "log", 1, Floats, false)                                                                  \
  X(Log2, "log2", 1, Floats, false)                                                                \
  X(Log1p, "log1p", 1, Floats, false)                                                              \
  X(Sqrt, "sqrt", 1, Floats, false)                                                                \
  X(Rsqrt, "rsqrt", 1, Floats, false)                                                              \
  X(Pow, "pow", 2, Floats, false)                                                                  \
  X(Sin, "sin", 1, Floats, false)                                                                  \
  X(Cos, "cos", 1, Floats, false)                                                                  \
  X(Tanh, "tanh", 1, Floats, false)                                                                \
  X(Erf, "erf", 1, Floats, false)                                                                  \
  X(Floor, "floor", 1, Floats, false)                                                              \
  X(Ceil, "ceil", 1, Floats, false)                                                                \
  X(Round, "round", 1, Floats, false)                                                              \
  X(Cast, "cast", 1, Any, false)                                                                   \
  X(Bitcast, "bitcast", 1, Any, false)

/// All operands have one type, and so has the result, but for comparisons (which give bool), the
/// casts, and the first operand of `select` (a bool).
enum class Fn : uint8_t {
#define TILE_ENUMERATOR(id, name, operands, domain, compares) id,
  TILE_FUNCTIONS(TILE_ENUMERATOR)
#undef TILE_ENUMERATOR
};

std::string_view nameOf(Fn fn);
std::optional<Fn> parseFn(std::string_view name);
int arity(Fn fn);
bool isComparison(Fn fn);
/// Whether `fn` is defined on operands of this type.
bool accepts(Fn fn, DType operand);

/// Integers wrap. `floordiv` and `mod` floor, and for integers give 0 for a zero divisor, as does
/// `cdiv`. A shift by the width or more, or by a negative count, shifts every bit out. `min` and
/// `max` skip NaN, and order -0 below +0. `round` goes to even.
Scalar apply(Fn fn, DType result, std::span<const Scalar> operands);

} // namespace tile
