// Loops over packed arrays of elements.
#pragma once

#include "protocol/Fn.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cstring>

namespace tile::interpreter {

using Strides = llvm::SmallVector<int64_t, 4>;

template <typename T>
T get(const std::byte *array, int64_t index = 0) {
  T value;
  std::memcpy(&value, array + index * static_cast<int64_t>(sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void put(std::byte *array, T value, int64_t index = 0) {
  std::memcpy(array + index * static_cast<int64_t>(sizeof(T)), &value, sizeof(T));
}

/// Calls `code` with a zero of the unsigned type that has `width` bytes.
template <typename Code>
auto withWidth(int width, Code code) {
  if (width == 1)
    return code(uint8_t());
  if (width == 2)
    return code(uint16_t());
  if (width == 4)
    return code(uint32_t());
  return code(uint64_t());
}

/// `apply` on every element. Common cases have loops of their own, which give the same values.
class ElementLoop {
public:
  using Inputs = std::array<const std::byte *, 3>;
  using Native = void (*)(std::byte *, Inputs, int64_t);

  ElementLoop(Fn fn, DType operand, DType result);
  /// `out` may be an input of the same type.
  void operator()(std::byte *out, Inputs in, int64_t count) const;

private:
  Fn fn;
  DType operand;
  DType result;
  Native native;
};

/// Packs the elements of a strided array in row-major order.
class StridedCopy {
public:
  StridedCopy(int width, llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides);
  void operator()(std::byte *out, const std::byte *in) const;

private:
  int width;
  Strides shape;
  Strides strides;
};

} // namespace tile::interpreter
