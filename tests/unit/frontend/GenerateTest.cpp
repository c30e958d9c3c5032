// The forms of IR that the passes rely on.
#include "tests/unit/frontend/Harness.h"

namespace tile::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string bodyIr(std::string_view body) {
  std::string text = generateText(inKernel(body));
  EXPECT_THAT(text, HasSubstr("tile.kernel"));
  return text;
}

TEST(Generate, ALoopCarriesOnlyWhatItAssigns) {
  std::string text = bodyIr("var a = s; var b = s; var c = s\n"
                            "for t in tiles(N, 8) { a += b; if false { b = a; break }\n"
                            "  var c = a; c = b }\n"
                            "y[0] = a + b + c");
  EXPECT_THAT(text, AllOf(ContainsRegex("scf.for .* -> \\(f32\\)"), Not(HasSubstr("scf.while"))));
}

TEST(Generate, OnlyALoopThatCanEndEarlyBecomesAWhile) {
  EXPECT_THAT(bodyIr("for j in 0..N { if x[j] < 0 { continue }; y[j] = 1 }"),
              Not(HasSubstr("scf.while")));
  EXPECT_THAT(bodyIr("for j in 0..N { if x[j] < 0 { break }; y[j] = 1 }"), HasSubstr("scf.while"));
}

TEST(Generate, WhatFollowsAReturnTestsTheSameCondition) {
  EXPECT_THAT(bodyIr("if s > 0 { y[0] = 1; return }; y[1] = 2"), ContainsRegex("tile.map not"));
}

TEST(Generate, AConstantConditionLeavesItsLiveSide) {
  std::string text =
      generateText(inKernel("if N > 4 { y[:] = exp(s) } else { y[:] = log(s) }"), {{}, {{"N", 8}}});
  EXPECT_THAT(text, AllOf(HasSubstr("exp"), Not(HasSubstr("log")), Not(HasSubstr("scf.if"))));
}

TEST(Generate, ScalarConstantsFold) {
  EXPECT_THAT(bodyIr("y[0] = sqrt(f32(cdiv(-7, 2) * -3))"),
              AllOf(HasSubstr("tile.constant 3.0"), Not(HasSubstr("tile.map"))));
}

TEST(Generate, FastFormsAreForF32UnlessExact) {
  for (const char *fast : {"exp(s)", "exp2(s)", "log(s)", "log2(s)", "s / s", "n / n", "sqrt(s)",
                           "rsqrt(s)", "tanh(s, fast=true)"})
    EXPECT_THAT(bodyIr(std::string("let a = ") + fast), HasSubstr(") fast :")) << fast;
  for (const char *exact : {"exp(s, exact=true)", "div(s, s)", "tanh(s)", "exp(f64(s))",
                            "f16(s) / 3", "sigmoid(s, exact=true)"})
    EXPECT_THAT(bodyIr(std::string("let a = ") + exact), Not(HasSubstr("fast"))) << exact;
}

TEST(Generate, OperandsAreReshapedAndNeverBroadcast) {
  EXPECT_THAT(bodyIr("let a = x[0..4][:, new] + x[0..8] * s"),
              AllOf(HasSubstr("(tensor<4x1xf32>, tensor<1x8xf32>) -> tensor<4x8xf32>"),
                    Not(HasSubstr("tile.broadcast")), Not(HasSubstr("tile.extract"))));
}

TEST(Generate, OnlyBuiltInReductionsAreCommutative) {
  EXPECT_THAT(bodyIr("let a = sum(m[0..4, 0..8])"),
              ContainsRegex("axis 1 commutative(.|\n)*axis 0 commutative"));
  EXPECT_THAT(bodyIr("let a = reduce(maximum, x[0..4], 0)"), Not(HasSubstr("commutative")));
}

TEST(Generate, RequirementsAreAssumed) {
  std::string source = "kernel k(x: f32[N], s?: f32) require N > 0, not present(s) or s > 0 {}";
  EXPECT_EQ(occurrences(generateText(source), "tile.assume"), 2);
  EXPECT_EQ(occurrences(generateText(source, {.absent = {"s"}}), "tile.assume"), 1);
}

TEST(Generate, OpsKnowTheirLineAndTheirCalls) {
  std::string text = generateText(
      sourcesOf(inKernel("y[0] = f(s)") + "fn f(a) { return clamp(a, 0, 1) }"), {}, true);
  EXPECT_THAT(text,
              ContainsRegex("min.*loc\\(callsite\\(\"test.tile\":4:18 at \"test.tile\":2:8\\)\\)"));
}

TEST(Generate, AnExternCallNamesItsSource) {
  Sources sources = {{"test.tile",
                      "extern fn f(a: f32, b: i32) -> f16 from \"f.cu\"\n" +
                          inKernel("let a = f(m[0..2, 0..4], i[0..4])"),
                      {{"f.cu", 1}}},
                     {"f.cu", ""}};
  EXPECT_THAT(generateText(sources),
              ContainsRegex("tile.extern \"f\" from 1 .*\\(tensor<2x4xf32>, tensor<1x4xi32>\\) -> "
                            "tensor<2x4xf16>"));
}

} // namespace
} // namespace tile::test
