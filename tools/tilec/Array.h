// A contiguous tensor in host memory, as the command line reads and prints it.
#pragma once

#include "runtime/binding/Tensor.h"

namespace tile::cli {

class Array {
public:
  /// Of zeros.
  Array(DType type, std::span<const int64_t> shape);

  /// "[[1, 2], [3, 4]]", or one number for rank 0. One that `type` cannot hold is an error.
  static Array parse(std::string_view text, DType type);
  /// Standard normal values, converted to `type`.
  static Array random(DType type, std::span<const int64_t> shape, uint64_t seed, uint32_t sequence);

  DType type() const { return layout.type; }
  std::span<const int64_t> shape() const { return layout.extents(); }
  size_t size() const { return bytes.size() / byteWidth(type()); }
  Scalar at(size_t index) const { return Scalar::load(type(), &bytes[index * byteWidth(type())]); }
  void set(size_t index, Scalar value);

  Array as(DType type) const;
  /// As a kernel's argument, with the same elements at `address`.
  rt::Tensor placedAt(uint64_t address) const;
  /// In the form that `parse` reads, a row on each line, with `indent` before all but the first. A
  /// large array shows only the ends of each axis.
  std::string str(size_t indent) const;

  std::vector<char> bytes;

private:
  void print(std::string &text, int axis, size_t first, size_t indent) const;

  rt::Tensor layout;
};

/// "64x128"; the empty text is rank 0.
std::vector<int64_t> parseShape(std::string_view text);

} // namespace tile::cli
