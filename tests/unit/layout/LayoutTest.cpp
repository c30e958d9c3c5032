// Properties of the layout algebra, on seeded random layouts.
#include "dialect/CoalescedLayout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

using namespace tile;

namespace {

using Shape = std::vector<int64_t>;
/// Lane, warp, block and register.
using Holder = std::array<int64_t, 4>;

constexpr int64_t warps = 12;
constexpr int64_t blocks = 2;

/// Every holder of every position of the padded tile.
std::map<Coordinates, std::vector<Holder>>
holdersOf(const Layout &layout, int64_t warpCount = warps, int64_t blockCount = blocks) {
  std::map<Coordinates, std::vector<Holder>> holders;
  std::vector<Coordinates> offsets = layout.registerOffsets();
  for (int64_t thread = 0; thread < warpSize * warpCount * blockCount; ++thread) {
    Holder holder{thread % warpSize, thread / warpSize % warpCount, thread / warpSize / warpCount};
    for (Coordinates at : offsets) {
      for (int axis = 0; axis < layout.rank(); ++axis)
        at[axis] += layout.threadOffset(axis, holder[0], holder[1], holder[2]);
      holders[at].push_back(holder);
      ++holder[3];
    }
  }
  return holders;
}

/// The holders of the tile's real elements, in row-major order.
std::vector<std::vector<Holder>> elementsOf(const Layout &layout, const Shape &shape) {
  std::vector<std::vector<Holder>> elements;
  for (const auto &[at, holders] : holdersOf(layout))
    if (std::ranges::equal(at, shape, std::less()))
      elements.push_back(holders);
  return elements;
}

Shape paddedShape(const Layout &layout) {
  Shape shape;
  for (int axis = 0; axis < layout.rank(); ++axis)
    shape.push_back(layout.paddedExtent(axis));
  return shape;
}

int64_t product(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

class RandomLayout : public testing::TestWithParam<unsigned> {
protected:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random() % bound); }

  /// Deals out most of the hardware's prime digits, and a few of registers.
  Layout anyLayout() {
    Digits pool{{Level::Warp, 2, 1},  {Level::Warp, 2, 2},  {Level::Warp, 3, 4},
                {Level::Block, 2, 1}, {Level::Register, 2}, {Level::Register, 3}};
    for (int64_t stride = 1; stride < warpSize; stride *= 2)
      pool.push_back({Level::Lane, 2, stride});
    std::shuffle(pool.begin(), pool.end(), random);
    std::vector<Digits> axes(1 + below(3));
    for (const Digit &digit : pool)
      if (below(4) > 0)
        axes[below(axes.size())].push_back(digit);
    return Layout(axes);
  }

  /// The same number of elements, factored anew.
  Shape refactored(const Shape &shape) {
    Shape result(1 + below(3), 1);
    int64_t rest = product(shape);
    for (int64_t prime = 2; rest > 1; ++prime)
      for (; rest % prime == 0; rest /= prime)
        result[below(result.size())] *= prime;
    return result;
  }

  std::mt19937 random{GetParam()};
};

TEST_P(RandomLayout, EveryPositionHasTheSameNumberOfHolders) {
  Layout layout = anyLayout();
  auto holders = holdersOf(layout);
  ASSERT_EQ(holders.size(), product(paddedShape(layout)));
  int64_t threads =
      layout.count(Level::Lane) * layout.count(Level::Warp) * layout.count(Level::Block);
  for (const auto &[at, copies] : holders)
    ASSERT_EQ(copies.size(), warpSize * warps * blocks / threads);
}

TEST_P(RandomLayout, RegistersAreNumberedInRowMajorOrder) {
  Layout layout = anyLayout();
  std::vector<Coordinates> offsets = layout.registerOffsets();
  EXPECT_EQ(offsets.size(), layout.registers());
  EXPECT_TRUE(std::ranges::is_sorted(offsets));
  for (size_t number = 0; number < offsets.size(); ++number)
    EXPECT_EQ(layout.registerAt(offsets[number]), number);
}

TEST_P(RandomLayout, TextReadsBack) {
  Layout layout = anyLayout();
  EXPECT_EQ(Layout::parse(layout.str()), layout) << layout.str();
}

TEST_P(RandomLayout, LargestThreadOffsetIsReached) {
  Layout layout = anyLayout();
  for (int axis = 0; axis < layout.rank(); ++axis)
    EXPECT_EQ(layout.threadOffset(axis, warpSize - 1, warps - 1, blocks - 1),
              layout.largestThreadOffset(axis));
}

TEST_P(RandomLayout, PermutingKeepsEachElementInItsThread) {
  Layout layout = anyLayout();
  Shape order(layout.rank());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  auto before = holdersOf(layout);
  for (const auto &[at, holders] : holdersOf(layout.permuted(order))) {
    Coordinates source(at.size());
    for (size_t axis = 0; axis < at.size(); ++axis)
      source[order[axis]] = at[axis];
    ASSERT_TRUE(std::equal(holders[0].begin(), holders[0].end() - 1, before.at(source)[0].begin()));
  }
}

TEST_P(RandomLayout, SharingGivesEachElementToTheLanesThatDifferInThoseBits) {
  Layout layout = anyLayout();
  int64_t bits = below(warpSize);
  Layout shared = layout.sharedAmongLanes(bits);
  EXPECT_EQ(shared.laneBits(), layout.laneBits() & ~bits);
  auto before = holdersOf(layout);
  for (const auto &[at, holders] : holdersOf(shared)) {
    const Holder &first = before.at(at)[0];
    ASSERT_EQ(holders[0], (Holder{first[0] & ~bits, first[1], first[2], holders[0][3]}));
  }
}

TEST_P(RandomLayout, SharingUndoesSpreading) {
  Layout layout = anyLayout();
  Layout spread = layout.spreadOverLanes();
  EXPECT_TRUE(spread.count(Level::Lane) == warpSize || spread.registers() % 2 == 1);
  EXPECT_EQ(spread.sharedAmongLanes(~layout.laneBits()), layout) << layout.str();
}

TEST_P(RandomLayout, ReshapingMovesNothing) {
  Layout layout = anyLayout();
  Shape shape = paddedShape(layout);
  ASSERT_TRUE(layout.reshaped(shape, Shape{1, product(shape)})) << "flattening always works";
  for (int64_t &extent : shape)
    extent -= extent > 2 && below(3) == 0 ? below(extent / 2) : 0;
  auto before = elementsOf(layout, shape);
  for (const Shape &to : {shape, refactored(shape), refactored(shape), Shape{product(shape)}})
    if (std::optional<Layout> reshaped = layout.reshaped(shape, to))
      ASSERT_TRUE(elementsOf(*reshaped, to) == before) << layout.str() << " to " << reshaped->str();
}

TEST_P(RandomLayout, CoalescedLayoutsCoverTheirTiles) {
  Shape shape(1 + below(3));
  for (int64_t &extent : shape)
    extent = 1 + below(shape.size() == 1 ? 3000 : 24);
  int64_t warpCount = 1 + below(12);
  Layout layout = coalescedLayout(shape, below(shape.size()), 1 << below(4), warpCount, 1);
  int64_t covered = std::ranges::count_if(holdersOf(layout, warpCount, 1), [&](const auto &entry) {
    return std::ranges::equal(entry.first, shape, std::less());
  });
  EXPECT_EQ(covered, product(shape)) << layout.str();
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLayout, testing::Range(0U, 100U));

TEST(Layout, DescribesTheAccumulatorOfThePtxManual) {
  Layout layout = *Layout::parse("l8:4 r2 w4, r2 l4 r22");
  EXPECT_EQ(paddedShape(layout), (Shape{64, 176}));
  // Lane 13 of warp 2 has rows 32 + 3 and 32 + 11, and columns 2 and 3 of every 8.
  EXPECT_EQ(layout.threadOffset(0, 13, 2, 0), 35);
  EXPECT_EQ(layout.threadOffset(1, 13, 2, 0), 2);
  EXPECT_EQ(layout.registerOffsets()[47], (Coordinates{8, 9}));
}

TEST(Layout, CoalescesAlongTheInnerAxis) {
  EXPECT_EQ(coalescedLayout(Shape{8192}, 0, 8, 8, 1).str(), "r8 l32 w8 r4");
  EXPECT_EQ(coalescedLayout(Shape{8, 1024}, 1, 8, 8, 1).str(), "w8, r8 l32 r4");
  EXPECT_EQ(coalescedLayout(Shape{96, 64}, 0, 8, 4, 1).str(), "r8 l4 r3, l8:4 w4 r2");
}

TEST(Layout, RefusesWhatItCannotSay) {
  EXPECT_FALSE(Layout::parse("r3 l2")->reshaped(Shape{6}, Shape{3, 2}));
  EXPECT_FALSE(Layout::parse("w4, l8")->reshaped(Shape{4, 6}, Shape{24}));
  EXPECT_FALSE(Layout::parse("r0"));
}

} // namespace
