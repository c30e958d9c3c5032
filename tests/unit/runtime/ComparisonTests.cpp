// Which results the tuner takes for the same.
#include "runtime/tuner/Comparison.h"

#include <gmock/gmock.h>

namespace tile::rt {
namespace {

TEST(Comparison, AllowsRoundingAndNothingMore) {
  auto differs = [](const std::vector<float> &expected, const std::vector<float> &found) {
    auto samples = [](const std::vector<float> &values) {
      const char *bytes = reinterpret_cast<const char *>(values.data());
      return std::vector<Sample>{{"y", DType::F32, {bytes, bytes + values.size() * 4}}};
    };
    return firstDifference(samples(expected), samples(found), 0).has_value();
  };
  EXPECT_FALSE(differs({100, 1e-9, 100, NAN}, {100.01, -1e-4, 100, -NAN}));
  EXPECT_TRUE(differs({100, 100, 100}, {100, 101, 100}));
  EXPECT_TRUE(differs({1, 1, 1e30}, {1, 2, 1e30}));
  EXPECT_TRUE(differs({1, 1}, {1, NAN}));
  EXPECT_TRUE(differs({1, INFINITY}, {1, -INFINITY}));

  auto changedAt = [](size_t index, float value) {
    std::vector<float> rows(1000, 1);
    std::fill_n(rows.begin(), 64, 100);
    rows[30] = rows[500] = 0;
    rows[index] = value;
    return rows;
  };
  EXPECT_FALSE(differs(changedAt(30, 0), changedAt(30, 0.1)));
  EXPECT_TRUE(differs(changedAt(30, 0), changedAt(30, 1)));
  EXPECT_TRUE(differs(changedAt(500, 0), changedAt(500, 0.1)));
}

} // namespace
} // namespace tile::rt
