// A tensor argument, and what its address and strides let compiled code assume.
#pragma once

#include "protocol/Request.h"

#include <span>

namespace tile::rt {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool meets(const ByteRange &other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

struct Tensor {
  uint64_t address;
  DType type;
  int rank;
  int64_t shape[maxTensorRank];
  int64_t strides[maxTensorRank]; ///< In elements.
  /// From the lowest element to past the highest; nothing for an empty tensor. Set by `settle`.
  ByteRange range;

  std::span<const int64_t> extents() const { return {shape, static_cast<size_t>(rank)}; }
  bool empty() const { return range.size() == 0; }

  /// Sets the strides from the shape, and settles. False also for a negative extent.
  bool makeContiguous();
  /// Zeroes the strides that no element depends on, and finds `range`. False where the tensor does
  /// not fit in the address space.
  bool settle();
  /// "bf16[64, 32]"
  std::string str() const;
};

/// Leaves `mayOverlap`, which depends on the other arguments, unset.
TensorClass classify(const Tensor &tensor, bool isWritten);

/// Whether two indices lead to one element. It says yes where proving otherwise would take long.
bool overlapsItself(const Tensor &tensor);

} // namespace tile::rt
