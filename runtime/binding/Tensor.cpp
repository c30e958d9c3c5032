#include "runtime/binding/Tensor.h"

#include "runtime/support/FixedVector.h"

#include <algorithm>
#include <cstdlib>

namespace tile::rt {
namespace {

struct Axis {
  int64_t stride; ///< Its magnitude.
  int64_t steps;  ///< The extent, less one.
  int64_t inner;  ///< The farthest that the axes of smaller stride reach together.
};

/// Whether steps along `axes`, not all zero unless `moved`, can bring `offset` back to zero.
bool cancels(std::span<const Axis> axes, int64_t offset, bool moved, int &effort) {
  if (axes.empty())
    return moved && offset == 0;
  const Axis &axis = axes.back();
  // The first step that is not zero may as well be positive.
  int64_t first = moved ? std::max(-axis.steps, (-axis.inner - offset) / axis.stride) : 0;
  int64_t last = std::min(axis.steps, (axis.inner - offset) / axis.stride);
  for (int64_t step = first; step <= last; ++step, --effort)
    if (effort < 0 || cancels(axes.first(axes.size() - 1), offset + step * axis.stride,
                              moved || step != 0, effort))
      return true;
  return false;
}

} // namespace

bool Tensor::makeContiguous() {
  int64_t count = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = count;
    if (shape[axis] < 0 || __builtin_mul_overflow(count, shape[axis], &count))
      return false;
  }
  return settle();
}

bool Tensor::settle() {
  if (std::ranges::find(extents(), 0) != extents().end()) {
    std::fill_n(strides, rank, 0);
    range = {address, address};
    return true;
  }
  constexpr int64_t farthest = int64_t{1} << 56;
  int64_t low = 0;
  int64_t high = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1)
      strides[axis] = 0;
    int64_t reach = 0;
    if (__builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach) || reach > farthest ||
        reach < -farthest)
      return false;
    (reach < 0 ? low : high) += reach;
  }
  int width = byteWidth(type);
  range = {address + low * width, address + (high + 1) * width};
  return range.begin <= address && address < range.end;
}

std::string Tensor::str() const { return cat(type, '[', join(extents()), ']'); }

TensorClass classify(const Tensor &tensor, bool isWritten) {
  if (tensor.empty())
    return {tensor.rank - 1, 16, false};
  int unitAxis = -1;
  int singleAxis = -1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] == 1)
      singleAxis = axis;
    else if (tensor.strides[axis] == 1)
      unitAxis = axis;
  }
  if (unitAxis < 0)
    unitAxis = singleAxis;

  int width = byteWidth(tensor.type);
  uint64_t bits = tensor.address | 16;
  // The copy engine clips a store only at a multiple of 16 bytes.
  bool mappable = unitAxis >= 0 && !(isWritten && tensor.shape[unitAxis] * width % 16 != 0);
  for (int axis = 0; axis < tensor.rank; ++axis) {
    mappable &= tensor.shape[axis] <= INT32_MAX;
    if (axis == unitAxis || tensor.shape[axis] == 1)
      continue;
    int64_t bytes = tensor.strides[axis] * width;
    bits |= bytes;
    mappable &= bytes > 0 && bytes < int64_t{1} << 40;
  }
  int alignment = bits & -bits;
  return {unitAxis, alignment, mappable && alignment == 16};
}

bool overlapsItself(const Tensor &tensor) {
  if (tensor.empty())
    return false;
  FixedVector<Axis, maxTensorRank> axes;
  for (int axis = tensor.rank - 1; axis >= 0; --axis)
    if (tensor.shape[axis] > 1)
      axes.push({std::abs(tensor.strides[axis]), tensor.shape[axis] - 1, 0});
  std::ranges::sort(axes, {}, &Axis::stride);

  bool nested = true;
  int64_t reach = 0;
  for (Axis &axis : axes) {
    if (axis.stride == 0)
      return true;
    axis.inner = reach;
    nested &= axis.stride > reach;
    reach += axis.stride * axis.steps;
  }
  int effort = 1 << 20;
  return !nested && cancels(axes, 0, false, effort);
}

} // namespace tile::rt
