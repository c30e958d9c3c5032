// The interpreter's own parts. tests/kernels has the values of the language.
#include "tests/unit/frontend/Harness.h"

#include "compiler/interpreter/Elements.h"

#include <cmath>
#include <numeric>
#include <random>

namespace tile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<Scalar> samplesOf(DType type) {
  std::vector<Scalar> samples;
  for (double value :
       {0.0, -0.0, 1.0, -1.0, 2.0, 7.0, -7.0, 31.0, 32.0, 63.0, 64.0, 0.1, 1e-40, 1.00390625,
        1.01171875, 3.4e38, double{INFINITY}, -double{INFINITY}, double{NAN}})
    samples.push_back(Scalar::fromDouble(type, value));
  std::mt19937_64 random(static_cast<int>(type));
  for (int count = 0; count < 24; ++count)
    samples.push_back(Scalar::fromBits(type, random()));
  return samples;
}

void expectSameAsApply(Fn fn, DType operand, DType result) {
  std::vector<Scalar> samples = samplesOf(operand);
  size_t count = samples.size() * samples.size();
  std::vector<std::byte> left(count * 8), right(count * 8), out(count * 8);
  for (size_t i = 0; i < count; ++i) {
    samples[i % samples.size()].store(&left[i * byteWidth(operand)]);
    samples[i / samples.size()].store(&right[i * byteWidth(operand)]);
  }
  interpreter::ElementLoop(fn, operand, result)(out.data(), {left.data(), right.data()}, count);
  for (size_t i = 0; i < count; ++i) {
    Scalar inputs[] = {samples[i % samples.size()], samples[i / samples.size()]};
    Scalar expected = tile::apply(fn, result, std::span(inputs, arity(fn)));
    Scalar actual = Scalar::load(result, &out[i * byteWidth(result)]);
    ASSERT_TRUE(actual == expected ||
                (std::isnan(actual.asDouble()) && std::isnan(expected.asDouble())))
        << nameOf(fn) << " on " << nameOf(operand) << " " << inputs[0].str() << ", "
        << inputs[1].str() << " gives " << nameOf(result) << " " << actual.str();
  }
}

TEST(Interpreter, FastLoopsAgreeWithTheDefinition) {
  for (int index = 0; index < dtypeCount; ++index) {
    auto type = static_cast<DType>(index);
    for (int number = 0; number < static_cast<int>(Fn::Cast); ++number)
      if (auto fn = static_cast<Fn>(number); accepts(fn, type) && arity(fn) < 3)
        expectSameAsApply(fn, type, isComparison(fn) ? DType::Bool : type);
    for (int other = 0; other < dtypeCount; ++other)
      expectSameAsApply(Fn::Cast, type, static_cast<DType>(other));
  }
}

TEST(Interpreter, Prints) {
  std::vector<int64_t> y = {5};
  testing::internal::CaptureStdout();
  std::string errors = interpretOn(R"(kernel k(inout y: i64[N]) grid b in 0..2 {
    print("block", b, f16(y[0]) / 2, reshape(iota(4), [2, 2]) > b, (f32, y.shape)) })",
                                   y);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "block 0 2.5 [[false, true], [true, true]] (f32, [1])\n"
            "block 1 2.5 [[false, false], [true, true]] (f32, [1])\n");
  EXPECT_EQ(errors, "");
}

TEST(Interpreter, AFailedAssertionNamesItsBlockAndEndsTheRun) {
  std::vector<int64_t> y = {1, 1, 1, 0, 1, 1};
  EXPECT_THAT(
      interpretOn("fn positive(t) { assert(t > 0, \"not positive\") }\n"
                  "kernel k(inout y: i64[N]) grid s in tiles(N, 2) { positive(y[s]); y[s] = 9 }",
                  y),
      AllOf(StartsWith("test.tile:1:18: error: assertion failed at element [1] in block (1): "
                       "not positive"),
            HasSubstr("test.tile:2:51: note: called from here")));
  EXPECT_THAT(y, ElementsAre(9, 9, 1, 0, 1, 1));
}

TEST(Interpreter, FindsConflictsBetweenBlocksOnlyWhenChecking) {
  auto run = [](const std::string &body, bool checking = true) {
    std::vector<int64_t> y(4);
    return interpretOn("kernel k(inout y: i64[N]) grid b in 0..2 {" + body + "}", y, checking);
  };
  EXPECT_THAT(run("y[b..b + 2] = 1"),
              AllOf(HasSubstr("y[1] is written in block (1) and written in block (0)"),
                    HasSubstr("note: the other access is here")));
  EXPECT_THAT(run("y[b] = y[b + 1]"),
              HasSubstr("y[1] is written in block (1) and read in block (0)"));
  EXPECT_THAT(run("y[b + 1] = y[b]"),
              HasSubstr("y[1] is read in block (1) and written in block (0)"));
  EXPECT_THAT(run("atomic_add(y[0], y[0])"), HasSubstr("and updated atomically in block (0)"));
  EXPECT_EQ(run("y[0] = b", false), "");
  EXPECT_EQ(run("y[b] += y[3]; y[b] += 1; atomic_add(y[2], 1); y[4] = b"), "");
  EXPECT_EQ(run("store(y[0], 1, mask=b == 0)"), "");
}

TEST(Interpreter, ALongLaunchRunsEveryBlockOnce) {
  std::vector<int64_t> y(1000, 1);
  std::string slow = "kernel k(inout y: i64[N]) grid b in 0..N { y[b] += sum(iota(65536) % 2) + b ";
  EXPECT_EQ(interpretOn(slow + "}", y), "");
  std::vector<int64_t> expected(y.size());
  std::iota(expected.begin(), expected.end(), 32769);
  EXPECT_EQ(y, expected);
  EXPECT_THAT(interpretOn(slow + "; assert(b < 700) }", y), HasSubstr("in block (700)"));
}

} // namespace
} // namespace tile::test
