#include "compiler/interpreter/Elements.h"

#include <bit>
#include <cmath>
#include <vector>

namespace tile::interpreter {
namespace {

using Native = ElementLoop::Native;
using Inputs = ElementLoop::Inputs;

/// A loop over a lambda without captures, of one or two operands of type `T`.
template <typename T, typename Code>
Native loop(Code) {
  return [](std::byte *out, Inputs in, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<Code, T>)
        put(out, Code()(get<T>(in[0], i)), i);
      else
        put(out, Code()(get<T>(in[0], i), get<T>(in[1], i)), i);
    }
  };
}

template <typename T>
Native comparisonLoop(Fn fn) {
  switch (fn) {
  case Fn::Eq:
    return loop<T>([](T x, T y) { return x == y; });
  case Fn::Ne:
    return loop<T>([](T x, T y) { return x != y; });
  case Fn::Lt:
    return loop<T>([](T x, T y) { return x < y; });
  case Fn::Le:
    return loop<T>([](T x, T y) { return x <= y; });
  default:
    return nullptr;
  }
}

Native floatLoop(Fn fn) {
  switch (fn) {
  case Fn::Add:
    return loop<float>([](float x, float y) { return x + y; });
  case Fn::Sub:
    return loop<float>([](float x, float y) { return x - y; });
  case Fn::Mul:
    return loop<float>([](float x, float y) { return x * y; });
  case Fn::Div:
    return loop<float>([](float x, float y) { return x / y; });
  case Fn::Exp:
    return loop<float>([](float x) { return static_cast<float>(std::exp(double{x})); });
  case Fn::Min:
    return loop<float>([](float x, float y) {
      return std::isnan(x) || y < x || (x == y && std::signbit(y)) ? y : x;
    });
  case Fn::Max:
    return loop<float>([](float x, float y) {
      return std::isnan(x) || x < y || (x == y && std::signbit(x)) ? y : x;
    });
  default:
    return comparisonLoop<float>(fn);
  }
}

template <typename T>
Native integerLoop(Fn fn) {
  // Unsigned arithmetic wraps.
  using U = std::make_unsigned_t<T>;
  constexpr U bits = sizeof(T) * 8;
  switch (fn) {
  case Fn::Add:
    return loop<U>([](U x, U y) -> U { return x + y; });
  case Fn::Sub:
    return loop<U>([](U x, U y) -> U { return x - y; });
  case Fn::Mul:
    return loop<U>([](U x, U y) -> U { return x * y; });
  case Fn::And:
    return loop<U>([](U x, U y) -> U { return x & y; });
  case Fn::Or:
    return loop<U>([](U x, U y) -> U { return x | y; });
  case Fn::Xor:
    return loop<U>([](U x, U y) -> U { return x ^ y; });
  case Fn::Shl:
    return loop<U>([](U x, U y) -> U { return y < bits ? x << y : 0; });
  case Fn::Shr:
    return loop<T>([](T x, T y) -> T { return U(y) < bits ? x >> y : x >> (bits - 1) >> 1; });
  case Fn::Mod:
    return loop<T>([](T x, T y) -> T {
      if (y == 0 || (std::is_signed_v<T> && y == T(-1)))
        return 0;
      T rest = x % y;
      return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
    });
  case Fn::Min:
    return loop<T>([](T x, T y) { return std::min(x, y); });
  case Fn::Max:
    return loop<T>([](T x, T y) { return std::max(x, y); });
  default:
    return comparisonLoop<T>(fn);
  }
}

const std::vector<float> &halfValues() {
  static const std::vector<float> values = [] {
    std::vector<float> table;
    for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits)
      table.push_back(static_cast<float>(Scalar{DType::F16, bits}.asDouble()));
    return table;
  }();
  return values;
}

template <typename From>
Native integerCastLoop(DType to) {
  if (to == DType::F32)
    return loop<From>([](From x) { return static_cast<float>(x); });
  if (!isInteger(to))
    return nullptr;
  return withWidth(byteWidth(to), []<typename To>(To) {
    return loop<From>([](From x) { return static_cast<To>(x); });
  });
}

Native castLoop(DType from, DType to) {
  if (from == DType::BF16 && to == DType::F32)
    return loop<uint16_t>([](uint16_t x) { return static_cast<uint32_t>(x) << 16; });
  if (from == DType::F16 && to == DType::F32)
    return loop<uint16_t>([](uint16_t x) { return halfValues()[x]; });
  if (from == DType::F32 && to == DType::BF16)
    return loop<float>([](float x) -> uint16_t {
      auto bits = std::bit_cast<uint32_t>(x);
      return std::isnan(x) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    });
  switch (from) {
  case DType::I32:
    return integerCastLoop<int32_t>(to);
  case DType::I64:
    return integerCastLoop<int64_t>(to);
  case DType::U32:
    return integerCastLoop<uint32_t>(to);
  case DType::U64:
    return integerCastLoop<uint64_t>(to);
  default:
    return nullptr;
  }
}

Native nativeLoop(Fn fn, DType operand, DType result) {
  if (fn == Fn::Cast)
    return castLoop(operand, result);
  if (fn == Fn::Select)
    return withWidth(byteWidth(operand), []<typename T>(T) -> Native {
      return [](std::byte *out, Inputs in, int64_t count) {
        for (int64_t i = 0; i < count; ++i)
          put(out, get<T>(in[get<uint8_t>(in[0], i) ? 1 : 2], i), i);
      };
    });
  switch (operand) {
  case DType::F32:
    return floatLoop(fn);
  case DType::Bool:
    return integerLoop<uint8_t>(fn);
  case DType::I32:
    return integerLoop<int32_t>(fn);
  case DType::I64:
    return integerLoop<int64_t>(fn);
  case DType::U32:
    return integerLoop<uint32_t>(fn);
  case DType::U64:
    return integerLoop<uint64_t>(fn);
  default:
    return nullptr;
  }
}

template <typename T>
std::byte *copyAxes(std::byte *out, const std::byte *in, llvm::ArrayRef<int64_t> shape,
                    const int64_t *strides) {
  int64_t count = shape.front();
  int64_t stride = strides[0];
  if (shape.size() > 1) {
    for (int64_t i = 0; i < count; ++i)
      out = copyAxes<T>(out, in + i * stride * sizeof(T), shape.drop_front(), strides + 1);
    return out;
  }
  if (stride == 0) {
    T value = get<T>(in);
    for (int64_t i = 0; i < count; ++i)
      put(out, value, i);
  } else {
    for (int64_t i = 0; i < count; ++i)
      put(out, get<T>(in, i * stride), i);
  }
  return out + count * sizeof(T);
}

} // namespace

ElementLoop::ElementLoop(Fn fn, DType operand, DType result)
    : fn(fn), operand(operand), result(result), native(nativeLoop(fn, operand, result)) {}

void ElementLoop::operator()(std::byte *out, Inputs in, int64_t count) const {
  if (native)
    return native(out, in, count);
  size_t inputs = arity(fn);
  int64_t inWidth = byteWidth(operand);
  int64_t outWidth = byteWidth(result);
  std::array<Scalar, 3> values;
  for (int64_t i = 0; i < count; ++i) {
    for (size_t input = 0; input < inputs; ++input)
      values[input] = Scalar::load(operand, in[input] + i * inWidth);
    tile::apply(fn, result, {values.data(), inputs}).store(out + i * outWidth);
  }
}

StridedCopy::StridedCopy(int width, llvm::ArrayRef<int64_t> extents, llvm::ArrayRef<int64_t> steps)
    : width(width), shape({1}), strides({0}) {
  // Axes that continue one another become one, which makes the inner loop long.
  for (auto [extent, stride] : llvm::zip(extents, steps)) {
    if (extent == 1)
      continue;
    if (shape.back() == 1 || strides.back() == extent * stride) {
      shape.back() *= extent;
      strides.back() = stride;
    } else {
      shape.push_back(extent);
      strides.push_back(stride);
    }
  }
}

void StridedCopy::operator()(std::byte *out, const std::byte *in) const {
  withWidth(width, [&]<typename T>(T) { return copyAxes<T>(out, in, shape, strides.data()); });
}

} // namespace tile::interpreter
