#include "protocol/Fn.h"

#include <bit>
#include <cmath>

namespace tile {
namespace {

enum class Domain { Any, Numbers, Floats, Integers, Bits };

struct Row {
  std::string_view name;
  int operands;
  Domain domain;
  bool compares;
};

constexpr Row rows[] = {
#define TILE_ROW(id, name, operands, domain, compares) {name, operands, Domain::domain, compares},
    TILE_FUNCTIONS(TILE_ROW)
#undef TILE_ROW
};

const Row &rowOf(Fn fn) { return rows[static_cast<int>(fn)]; }

template <typename T>
bool compare(Fn fn, T left, T right) {
  switch (fn) {
  case Fn::Eq:
    return left == right;
  case Fn::Ne:
    return left != right;
  case Fn::Lt:
    return left < right;
  default:
    return left <= right;
  }
}

bool compare(Fn fn, Scalar left, Scalar right) {
  if (isFloat(left.type))
    return compare(fn, left.asDouble(), right.asDouble());
  if (isSigned(left.type))
    return compare(fn, left.asInt(), right.asInt());
  return compare(fn, left.bits, right.bits);
}

Scalar extremum(Fn fn, Scalar left, Scalar right) {
  bool less = compare(Fn::Lt, left, right);
  if (isFloat(left.type)) {
    double x = left.asDouble();
    double y = right.asDouble();
    if (std::isnan(x) || std::isnan(y))
      return std::isnan(x) ? right : left;
    less = less || (x == y && std::signbit(x));
  }
  return less == (fn == Fn::Min) ? left : right;
}

struct Division {
  uint64_t quotient;
  uint64_t remainder;
};

Division floorDivide(Scalar left, Scalar right) {
  if (right.bits == 0)
    return {0, 0};
  if (isUnsigned(left.type))
    return {left.bits / right.bits, left.bits % right.bits};
  int64_t divisor = right.asInt();
  if (divisor == -1)
    return {-left.bits, 0};
  int64_t quotient = left.asInt() / divisor;
  int64_t remainder = left.asInt() % divisor;
  bool adjust = remainder != 0 && (remainder < 0) != (divisor < 0);
  return {static_cast<uint64_t>(quotient - adjust),
          static_cast<uint64_t>(adjust ? remainder + divisor : remainder)};
}

uint64_t applyToInteger(Fn fn, Scalar left, Scalar right) {
  uint64_t x = left.bits;
  uint64_t y = right.bits;
  bool negative = isSigned(left.type) && left.asInt() < 0;
  bool shiftsOut = y >= byteWidth(left.type) * 8U;
  switch (fn) {
  case Fn::Add:
    return x + y;
  case Fn::Sub:
    return x - y;
  case Fn::Mul:
    return x * y;
  case Fn::FloorDiv:
    return floorDivide(left, right).quotient;
  case Fn::Mod:
    return floorDivide(left, right).remainder;
  case Fn::CeilDiv: {
    Division division = floorDivide(left, right);
    return division.quotient + (division.remainder != 0);
  }
  case Fn::NextPow2:
    if (negative || x <= 1)
      return 1;
    return uint64_t{2} << (63 - std::countl_zero(x - 1));
  case Fn::Neg:
    return -x;
  case Fn::Abs:
    return negative ? -x : x;
  case Fn::And:
    return x & y;
  case Fn::Or:
    return x | y;
  case Fn::Xor:
    return x ^ y;
  case Fn::Not:
    return left.type == DType::Bool ? x ^ 1 : ~x;
  case Fn::Shl:
    return shiftsOut ? 0 : x << y;
  default:
    if (shiftsOut)
      return negative ? ~uint64_t{0} : 0;
    return negative ? ~(~x >> y) : x >> y;
  }
}

double floorModulo(double x, double y) {
  double remainder = std::fmod(x, y);
  if (remainder == 0)
    return std::copysign(0.0, y);
  return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/// Works in f64. For the narrower types that is exact or rounds harmlessly twice.
double applyToFloat(Fn fn, double x, double y) {
  switch (fn) {
  case Fn::Add:
    return x + y;
  case Fn::Sub:
    return x - y;
  case Fn::Mul:
    return x * y;
  case Fn::Div:
    return x / y;
  case Fn::FloorDiv:
    if (y == 0)
      return x / y;
    return std::nearbyint((x - std::fmod(x, y)) / y) - (std::fmod(x, y) * std::copysign(1, y) < 0);
  case Fn::Mod:
    return floorModulo(x, y);
  case Fn::Neg:
    return -x;
  case Fn::Abs:
    return std::fabs(x);
  case Fn::Exp:
    return std::exp(x);
  case Fn::Exp2:
    return std::exp2(x);
  case Fn::Log:
    return std::log(x);
  case Fn::Log2:
    return std::log2(x);
  case Fn::Log1p:
    return std::log1p(x);
  case Fn::Sqrt:
    return std::sqrt(x);
  case Fn::Rsqrt:
    return 1 / std::sqrt(x);
  case Fn::Pow:
    return std::pow(x, y);
  case Fn::Sin:
    return std::sin(x);
  case Fn::Cos:
    return std::cos(x);
  case Fn::Tanh:
    return std::tanh(x);
  case Fn::Erf:
    return std::erf(x);
  case Fn::Floor:
    return std::floor(x);
  case Fn::Ceil:
    return std::ceil(x);
  default:
    return std::nearbyint(x);
  }
}

Scalar fusedMultiplyAdd(std::span<const Scalar> operands) {
  DType type = operands[0].type;
  double x = operands[0].asDouble();
  double y = operands[1].asDouble();
  double z = operands[2].asDouble();
  if (type == DType::F64)
    return Scalar::fromDouble(type, std::fma(x, y, z));
  return Scalar::fromDouble(
      type, std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)));
}

} // namespace

std::string_view nameOf(Fn fn) { return rowOf(fn).name; }

std::optional<Fn> parseFn(std::string_view name) {
  for (const Row &row : rows)
    if (row.name == name)
      return static_cast<Fn>(&row - rows);
  return std::nullopt;
}

int arity(Fn fn) { return rowOf(fn).operands; }

bool isComparison(Fn fn) { return rowOf(fn).compares; }

bool accepts(Fn fn, DType operand) {
  bool arithmeticFloat = isFloat(operand) && !isStorageOnly(operand);
  switch (rowOf(fn).domain) {
  case Domain::Any:
    return true;
  case Domain::Numbers:
    return arithmeticFloat || isInteger(operand);
  case Domain::Floats:
    return arithmeticFloat;
  case Domain::Integers:
    return isInteger(operand);
  case Domain::Bits:
    return !isFloat(operand);
  }
  return false;
}

Scalar apply(Fn fn, DType result, std::span<const Scalar> operands) {
  Scalar left = operands.front();
  Scalar right = operands.back();
  switch (fn) {
  case Fn::Cast:
    return convert(left, result);
  case Fn::Bitcast:
    return Scalar::fromBits(result, left.bits);
  case Fn::Select:
    return left.bits ? operands[1] : right;
  case Fn::Fma:
    return fusedMultiplyAdd(operands);
  case Fn::Min:
  case Fn::Max:
    return extremum(fn, left, right);
  default:
    break;
  }
  if (isComparison(fn))
    return Scalar::fromBool(compare(fn, left, right));
  if (isFloat(result))
    return Scalar::fromDouble(result, applyToFloat(fn, left.asDouble(), right.asDouble()));
  return Scalar::fromBits(result, applyToInteger(fn, left, right));
}

} // namespace tile
