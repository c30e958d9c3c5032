// How arguments are classified and converted.
#include "runtime/binding/Numbers.h"
#include "runtime/binding/Tensor.h"

#include <gmock/gmock.h>

#include <random>

namespace tile::rt {
namespace {

Tensor tensorOf(std::vector<int64_t> shape, std::vector<int64_t> strides, uint64_t address = 4096) {
  Tensor tensor{address, DType::F16, static_cast<int>(shape.size())};
  std::ranges::copy(shape, tensor.shape);
  std::ranges::copy(strides, tensor.strides);
  EXPECT_TRUE(tensor.settle());
  return tensor;
}

TEST(Classes, FollowTheAddressAndStrides) {
  auto read = [](const Tensor &tensor) { return classify(tensor, false); };
  EXPECT_EQ(read(tensorOf({4, 64}, {64, 1})), (TensorClass{1, 16, true}));
  EXPECT_EQ(read(tensorOf({64, 4}, {1, 64})), (TensorClass{0, 16, true}));
  EXPECT_EQ(read(tensorOf({4, 64}, {64, 1}, 4098)), (TensorClass{1, 2, false}));
  EXPECT_EQ(read(tensorOf({4, 60}, {60, 1})), (TensorClass{1, 8, false}));
  EXPECT_EQ(read(tensorOf({1, 61}, {61, 1})), (TensorClass{1, 16, true}));
  EXPECT_EQ(read(tensorOf({4, 64}, {0, 1})), (TensorClass{1, 16, false}));
  EXPECT_EQ(read(tensorOf({4, 64}, {-64, 1})), (TensorClass{1, 16, false}));
  EXPECT_EQ(read(tensorOf({4, 64}, {512, 8})), (TensorClass{-1, 16, false}));
  EXPECT_EQ(read(tensorOf({4, 0}, {3, 3}, 0)), (TensorClass{1, 16, false}));
  EXPECT_EQ(classify(tensorOf({4, 60}, {64, 1}), true), (TensorClass{1, 16, false}));
}

TEST(Classes, SelfOverlapAgreesWithListingEveryElement) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  auto between = [&](int low, int high) -> int64_t { return low + random() % (high - low + 1); };
  int overlapping = 0;
  for (int round = 0; round < 5000; ++round) {
    Tensor tensor = tensorOf({between(1, 5), between(1, 5), between(1, 5)},
                             {between(-20, 20), between(-20, 20), between(-20, 20)});
    std::set<int64_t> offsets;
    bool repeats = false;
    for (int64_t i = 0; i < tensor.shape[0]; ++i)
      for (int64_t j = 0; j < tensor.shape[1]; ++j)
        for (int64_t k = 0; k < tensor.shape[2]; ++k)
          repeats |=
              !offsets.insert(i * tensor.strides[0] + j * tensor.strides[1] + k * tensor.strides[2])
                   .second;
    ASSERT_EQ(overlapsItself(tensor), repeats) << "round " << round;
    ASSERT_EQ(tensor.range.begin, tensor.address + 2 * *offsets.begin());
    ASSERT_EQ(tensor.range.end, tensor.address + 2 * *offsets.rbegin() + 2);
    overlapping += repeats;
  }
  EXPECT_THAT(overlapping, testing::AllOf(testing::Gt(500), testing::Lt(4500)));
}

TEST(Numbers, FitOnlyWhereNoMoreThanRoundingIsLost) {
  auto fits = [](const char *text, DType type) {
    return fitNumber(*parseNumber(text), type).has_value();
  };
  EXPECT_TRUE(fits("18446744073709551615", DType::U64));
  EXPECT_FALSE(fits("18446744073709551615", DType::I64));
  EXPECT_FALSE(fits("-1", DType::U64));
  EXPECT_TRUE(fits("-128", DType::I8));
  EXPECT_FALSE(fits("128", DType::I8));
  EXPECT_FALSE(fits("2", DType::Bool));
  EXPECT_TRUE(fits("1e3", DType::I32));
  EXPECT_FALSE(fits("nan", DType::I32));
  EXPECT_FALSE(fits("9.223372036854775808e18", DType::I64));
  EXPECT_TRUE(fits("0.1", DType::BF16));
  EXPECT_TRUE(fits("-inf", DType::F16));
  EXPECT_FALSE(fits("70000", DType::F16));
  EXPECT_FALSE(parseNumber("1 2"));
}

} // namespace
} // namespace tile::rt
