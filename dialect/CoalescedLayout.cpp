#include "dialect/CoalescedLayout.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tile {
namespace {

int64_t ceilPow2(int64_t value) { return std::bit_ceil(static_cast<uint64_t>(value)); }

class Dealer {
public:
  explicit Dealer(std::span<const int64_t> shape)
      : axes(shape.size()), uncovered(shape.begin(), shape.end()) {}

  void add(int axis, Digit digit) {
    axes[axis].push_back(digit);
    uncovered[axis] = (uncovered[axis] + digit.size - 1) / digit.size;
  }

  /// Spreads `count` lanes, warps or blocks over the axes in this order. An axis is padded only if
  /// the later ones cannot take up the rest, or to give it a digit of `atLeast`.
  void spread(Level level, int64_t count, const std::vector<int> &order, int64_t atLeast) {
    int64_t stride = 1;
    for (auto axis = order.begin(); axis != order.end(); ++axis) {
      int64_t later = 1;
      for (auto other = axis + 1; other != order.end(); ++other)
        later *= uncovered[*other];
      int64_t size = std::gcd(count, uncovered[*axis]);
      if (size * later < count || (axis == order.begin() && size < atLeast)) {
        size = std::min(count, ceilPow2(uncovered[*axis]));
        while (count % size)
          --size;
      }
      add(*axis, {level, size, stride});
      stride *= size;
      count /= size;
    }
  }

  Layout finish() {
    for (size_t axis = 0; axis < axes.size(); ++axis)
      add(axis, {Level::Register, uncovered[axis]});
    return Layout(axes);
  }

private:
  std::vector<Digits> axes;
  std::vector<int64_t> uncovered;
};

} // namespace

Layout coalescedLayout(std::span<const int64_t> shape, int inner, int64_t vector, int64_t warps,
                       int64_t blocks) {
  if (shape.empty())
    return {};
  int64_t elements = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  vector = std::gcd(vector, shape[inner]);
  while (vector > 1 && elements < vector * warpSize * warps)
    vector /= 2;

  std::vector<int> order{inner};
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis)
    if (axis != inner)
      order.push_back(axis);

  Dealer dealer(shape);
  dealer.add(inner, {Level::Register, vector});
  // Memory moves in sectors of 32 bytes, so a row should be read at least that much at a time.
  dealer.spread(Level::Lane, warpSize, order, std::max<int64_t>(2, 8 / vector));
  std::rotate(order.begin(), order.begin() + 1, order.end());
  dealer.spread(Level::Warp, warps, order, 1);
  dealer.spread(Level::Block, blocks, order, 1);
  return dealer.finish();
}

} // namespace tile
