// The pure parts of the runtime, and the protocol's JSON.
#include "protocol/Architecture.h"
#include "runtime/binding/Numbers.h"
#include "runtime/binding/Tensor.h"
#include "runtime/cache/Records.h"
#include "runtime/cuda/PtxText.h"
#include "runtime/tuner/Comparison.h"

#include <gmock/gmock.h>

#include <random>

namespace tile::rt {
namespace {

using testing::HasSubstr;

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

TEST(PtxText, SpliceDefinesWhatIsDeclaredAndRenamesTheRest) {
  std::string kernel = ".version 8.3\n.target sm_90a\n.address_size 64\n"
                       ".extern .func (.param .b32 r) gelu(.param .b32 x);\n"
                       ".global .align 4 .b8 table[4];\n";
  std::string library = "// .func in a comment\n.version 9.0\n.target sm_90a\n.address_size 64\n"
                        ".global .align 4 .b8 table[4] = {1, 2, 3, 4};\n"
                        ".visible .func (.param .b32 r) gelu(.param .b32 x) {\n"
                        "  ld.global.b32 %r1, [table];\n}";
  EXPECT_EQ(firstUndefined(kernel), "gelu");
  std::string joined = splice(kernel, library, "lib_");
  EXPECT_EQ(firstUndefined(joined), "");
  EXPECT_EQ(cudaVersionFor(joined), 13000);
  EXPECT_THAT(joined, HasSubstr(".visible .func (.param .b32 r) gelu(.param .b32 x);"));
  EXPECT_THAT(joined, HasSubstr("gelu(.param .b32 x) {\n  ld.global.b32 %r1, [lib_table];"));
  EXPECT_THAT(joined, HasSubstr(" table[4];"));
}

TEST(PtxText, VersionsMapToCudaReleases) {
  EXPECT_EQ(cudaVersionFor(".version 8.0\n"), 12000);
  EXPECT_EQ(cudaVersionFor(".version 8.5\n"), 12050);
  EXPECT_EQ(cudaVersionFor(".version 8.7\n"), 12080);
}

TEST(Protocol, UnlistedGpuTakesTheNearestLowerPortableArchitecture) {
  auto nameFor = [](int major, int minor) {
    return architectureFor(major, minor).value_or(Architecture{"none"}).name;
  };
  EXPECT_EQ(nameFor(7, 5), "none");
  EXPECT_EQ(nameFor(8, 7), "sm_86");
  EXPECT_EQ(nameFor(9, 0), "sm_90a");
  EXPECT_EQ(nameFor(9, 1), "sm_89");
  EXPECT_EQ(nameFor(11, 0), "sm_100");
  EXPECT_EQ(nameFor(13, 0), "sm_120");
}

TEST(Protocol, EveryByteOfASourceSurvivesJson) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte)
    bytes += static_cast<char>(byte);
  std::string error;
  auto request = parseRequest(toJson(DescribeRequest{{{bytes, bytes, {{bytes, 7}}}}}), error);
  ASSERT_TRUE(request) << error;
  const SourceFile &file = std::get<DescribeRequest>(*request).sources.at(0);
  EXPECT_EQ(file.text, bytes);
  EXPECT_EQ(file.references.at(bytes), 7);
}

TEST(Protocol, MalformedJsonGivesAReason) {
  for (const std::string &text :
       {std::string(), std::string(R"({"launch": {}})"), std::string(100000, '['),
        std::string(R"({"compile": {"emit": "sass"}})"),
        std::string(R"({"compile": {"knobs": 3}})")}) {
    std::string error;
    EXPECT_FALSE(parseRequest(text, error));
    EXPECT_FALSE(error.empty());
  }
}

} // namespace
} // namespace tile::rt
