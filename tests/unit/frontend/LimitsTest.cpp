// Sources of absurd size or depth get a refusal; those that are merely large compile.
#include "tests/unit/frontend/Harness.h"

namespace tile::test {
namespace {

using testing::HasSubstr;

void expectRefusal(const std::string &source, const char *message) {
  EXPECT_THAT(check(source), HasSubstr(message));
  EXPECT_THAT(generateText(source), HasSubstr(message));
}

/// Functions g1 to g`count`, each of which runs `body` with `@` for the one before.
std::string chainOfFunctions(int count, const std::string &body) {
  std::string text = "fn g0(a) { return a }\n";
  for (int level = 1; level <= count; ++level) {
    text += "fn g" + std::to_string(level) + "(a) { ";
    for (char c : body)
      text += c == '@' ? "g" + std::to_string(level - 1) : std::string(1, c);
    text += " }\n";
  }
  return text;
}

TEST(Limits, SourceSize) { expectRefusal(std::string((4 << 20) + 1, ' '), "the limit is 4194304"); }

TEST(Limits, Nesting) {
  for (const char *opening : {"(", "[", "-", "not ", "abs(", "if true { ", "if false {1} else "})
    expectRefusal(inKernel("let a = " + repeated(opening, 100000)), "more than 200 levels deep");
  expectRefusal(inKernel("let a = s" + repeated("[new]", 100000)), "more than 200 levels deep");
  expectRefusal(inKernel("let " + repeated("(", 100000)), "more than 200 levels deep");
  expectRefusal(inKernel(repeated("while true {", 100000)), "more than 200 levels deep");
  EXPECT_THAT(generateText(inKernel(repeated("if s > 0 {", 150) + "y[0] = 1" + repeated("}", 150))),
              HasSubstr("tile.store"));
}

TEST(Limits, NestingThroughCallsAndExits) {
  expectRefusal(inKernel("y[0] = g60(s)") +
                    chainOfFunctions(60, "return " + repeated("-", 100) + "@(a)"),
                "more than 500 levels deep");
  expectRefusal(inKernel(repeated("if x[0] > 0 { return }\n", 5000)), "more than 500 levels deep");
}

TEST(Limits, Inlining) {
  expectRefusal(inKernel("y[0] = g65(s)") + chainOfFunctions(65, "return @(a)"),
                "more than 64 deep");
  expectRefusal(inKernel("y[0] = g60(s)") + chainOfFunctions(60, "return @(@(a))"),
                "more than 1000000 operations");
}

TEST(Limits, Unrolling) {
  expectRefusal(inKernel("static for j in 0..1 << 40 {}"), "the limit is 16384");
  expectRefusal(inKernel("static for j in -(1 << 62)..(1 << 62) + 9 {}"), "the limit is 16384");
  expectRefusal(inKernel(repeated("static for j in 0..9999 {", 3) + "}}}"),
                "more than 1000000 operations");
}

TEST(Limits, Tiles) {
  expectRefusal(inKernel("let a = zeros(f32, [1 << 32, 1 << 32])"), "the limit of 16777216");
  expectRefusal(inKernel("let a = iota(8192)[:, new] + iota(8192)"), "the limit of 16777216");
  expectRefusal(inKernel("let a = zeros(f32, [1, 1, 1, 1, 1, 1, 1, 1, 1])"), "at most 8 axes");
}

TEST(Limits, TuplesAndLists) {
  expectRefusal(inKernel("let a = 1\n" + repeated("let a = (a, a)\n", 64)), "at most 256 values");
  expectRefusal(inKernel("let a = [1]\n" + repeated("let a = a + a\n", 64)), "at most 256 items");
  expectRefusal(inKernel("print(" + repeated("1, ", 300) + ")"), "at most 256 items");
  expectRefusal("kernel k() require " + repeated("true, ", 300) + "{}", "at most 256 of these");
}

TEST(Limits, WhatTheRuntimeEvaluates) {
  EXPECT_THAT(check("kernel k(n: i64) grid j in 0..f(n) {}\nfn f(a) {" +
                    repeated("let a = a * a\n", 40) + "return a }"),
              HasSubstr("too large to compute at launch"));
  EXPECT_THAT(check("host h(n: i64) {" + repeated("if n > 0 {", 40) + repeated("}", 41)),
              HasSubstr("nested more than 32 deep"));
  EXPECT_EQ(check("host h(n: i64) {" + repeated("let n = n * n + 1\n", 1000) + "}"), "");
}

TEST(Limits, FormsThatAreCheckedOneByOne) {
  std::string body;
  for (int bit = 0; bit < 20; ++bit)
    body += "let f = if c >> " + std::to_string(bit) + " & 1 == 1 { exp } else { log }\n";
  EXPECT_THAT(check("kernel k(const c: i64) {" + body + "}"), HasSubstr("more than 256 forms"));
}

TEST(Limits, ALongChainOfOperatorsIsNotNesting) {
  std::string source = inKernel("y[n..n + 1] = s" + repeated(" + s", 20000));
  EXPECT_EQ(check(source), "");
  EXPECT_EQ(occurrences(generateText(source), "add"), 20001);
}

TEST(Limits, ALongRunOfStatementsIsNotNesting) {
  std::string source = inKernel(
      "var a = x[0..8]\n" +
      repeated("let b = a * s\nif s > 0 { a += b }\nfor j in 0..n { a += x[j..j + 8] }\n", 2000));
  EXPECT_EQ(check(source), "");
  EXPECT_EQ(occurrences(generateText(source), "scf.for"), 2000);
}

} // namespace
} // namespace tile::test
