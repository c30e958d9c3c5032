// How errors are shown, and that the form of the text changes nothing.
#include "tests/unit/frontend/Harness.h"

#include <regex>

namespace tile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(Diagnostics, ShowTheLineAndACaret) {
  EXPECT_EQ(check(inKernel("  let a = iota(4) + iota(5)")),
            "test.tile:2:19: error: the shapes [4] and [5] do not broadcast together\n"
            "  let a = iota(4) + iota(5)\n"
            "                  ^\n");
}

TEST(Diagnostics, CaretAllowsForTabsAndWideCharacters) {
  EXPECT_EQ(check(inKernel("\tprint(\"\xC3\xA9\", qqq)\r")),
            "test.tile:2:13: error: unknown name 'qqq'\n"
            "\tprint(\"\xC3\xA9\", qqq)\n"
            "\t           ^\n");
}

TEST(Diagnostics, ShowOnlyPartOfALongLine) {
  std::string text = check(inKernel("let a = " + repeated("1 + ", 5000) + "qqq"));
  EXPECT_THAT(text, HasSubstr("+ qqq\n"));
  EXPECT_LT(text.size(), 400);
}

TEST(Diagnostics, GiveTheChainOfCalls) {
  Sources sources = {
      {"main.tile", "import \"a b.tile\"\nkernel k() {\n  outer(1)\n}", {{"a b.tile", 1}}},
      {"dir/a b.tile", "fn outer(a) { inner(a) }\nfn inner(a) { let b = a + qqq }"}};
  EXPECT_EQ(check(sources), "dir/a b.tile:2:27: error: unknown name 'qqq'\n"
                            "fn inner(a) { let b = a + qqq }\n"
                            "                          ^\n"
                            "dir/a b.tile:1:15: note: in 'inner', called from here\n"
                            "fn outer(a) { inner(a) }\n"
                            "              ^\n"
                            "main.tile:3:3: note: in 'outer', called from here\n"
                            "  outer(1)\n"
                            "  ^\n");
}

TEST(Diagnostics, ErrorsInThePreludeStandAtTheCall) {
  EXPECT_THAT(check(inKernel("let a = clamp(x[0..4], x[0..5], 1)")),
              AllOf(StartsWith("test.tile:2:9: error: in 'clamp': the shapes [4] and [5]"),
                    Not(HasSubstr("prelude"))));
}

TEST(Diagnostics, SeveralErrorsInOneRunButNoEchoes) {
  std::string text = check(inKernel("let a = qqq\nlet b = a + 1\ny[0] = b\nx[0] = 1") +
                           "kernel other() { static for j in 0..9 { rrr() } }");
  EXPECT_THAT(text, AllOf(HasSubstr("2:9: error"), HasSubstr("5:1: error"), HasSubstr("'rrr'")));
  EXPECT_EQ(occurrences(text, "error:"), 3);
}

TEST(Diagnostics, SeveralSyntaxErrorsInOneRun) {
  std::string text =
      check("kernel a( {}\n" + inKernel("let = 1\nlet b = 2\nif ) { 1 1 }\nlet c ="));
  EXPECT_THAT(text, AllOf(HasSubstr("1:11: error"), HasSubstr("3:5: error"),
                          HasSubstr("5:4: error"), HasSubstr("6:8: error")));
  EXPECT_EQ(occurrences(text, "error:"), 4);
}

TEST(Diagnostics, StopAtTwentyErrors) {
  EXPECT_EQ(occurrences(check(inKernel(repeated("qqq()\n", 100))), "error:"), 20);
  EXPECT_EQ(occurrences(check(inKernel(repeated("let 1\n", 100))), "error:"), 20);
}

TEST(Diagnostics, ASideThatMayBeDeadEarnsAWarning) {
  std::string source = "kernel k(const c: bool) {\nif c { qqq() } }";
  EXPECT_THAT(check(source), AllOf(StartsWith("test.tile:2:8: warning: unknown name 'qqq'"),
                                   HasSubstr("note: it is an error when this is true")));
  EXPECT_THAT(generateText(source, {{}, {{"c", 0}}}), HasSubstr("tile.kernel"));
  EXPECT_THAT(generateText(source, {{}, {{"c", 1}}}), HasSubstr("2:8: error: unknown name"));
  EXPECT_THAT(
      check("kernel k(const c: bool) { if c { qqq() } else { rrr() } }"),
      AllOf(HasSubstr("error: unknown name 'qqq'"), HasSubstr("error: unknown name 'rrr'")));
}

TEST(Diagnostics, ADeadSideOfAHostEarnsAWarningToo) {
  EXPECT_THAT(check("host h(const c: bool) {\nif c { qqq() } }"),
              AllOf(StartsWith("test.tile:2:8: warning: unknown name 'qqq'"),
                    HasSubstr("a launch whose constants lead here is refused")));
  for (const char *condition : {"n > 0", "N > 0"})
    EXPECT_THAT(check("host h(x: f32[N], n: i64) { if " + std::string(condition) + " { qqq() } }"),
                HasSubstr("error: unknown name 'qqq'"));
  EXPECT_THAT(check("host h(const c: bool) { let a = if c { 1 } else { 2 }; qqq() }"),
              HasSubstr("error: unknown name 'qqq'"));
}

TEST(Diagnostics, NoWarningComesFromConstantsThatContradictEachOther) {
  EXPECT_EQ(check("kernel put(v: i8) {}\nhost h(const c: bool) {\n"
                  "put((if c { 200 } else { 1 }) - (if not c { 1 } else { 200 })) }"),
            "");
}

TEST(Diagnostics, NamesInAFunctionThatNothingCalls) {
  EXPECT_THAT(check("fn outer(a) { return inner(a) }\nfn inner(value) { return valeu }"),
              StartsWith("test.tile:2:26: error: unknown name 'valeu'; did you mean 'value'?"));
  EXPECT_THAT(check("fn f() { for i in 0..2 { let a = i }\nreturn a }"),
              StartsWith("test.tile:2:8: error: unknown name 'a'"));
  EXPECT_THAT(check("fn f() { let a = a }"), HasSubstr("error: unknown name 'a'"));
  EXPECT_THAT(check("fn f(c) { if c { qqq() } }"), HasSubstr("warning: unknown name 'qqq'"));
  EXPECT_EQ(check("const K = 1\nfn f(t: T[R, K], s = R) -> T { let (a, b) = (t, s); "
                  "return sigmoid(a + " +
                  repeated("b + ", 50000) + "inf) }"),
            "");
  EXPECT_EQ(check("fn f() { qqq() }\nkernel k() { if false { f() } }"), "");
}

TEST(Diagnostics, SuggestOurWordForThatOfAnotherLanguage) {
  EXPECT_THAT(check(inKernel("let a = arange(4)")), HasSubstr("did you mean 'iota(N)'?"));
}

TEST(Diagnostics, LikelySlipsEarnAWarning) {
  std::string relu = inKernel("y[0..4] = max(x[0..4], 0)");
  EXPECT_THAT(check(relu), HasSubstr("2:11: warning: this 0 is an axis"));
  EXPECT_THAT(generateText(relu), HasSubstr("tile.kernel"));
  EXPECT_EQ(check(inKernel("y[0] = max(x[0..4], axis=0)")), "");
  EXPECT_THAT(check("kernel k(x: bfloat16[N]) {}"),
              HasSubstr("1:13: warning: 'bfloat16' is no type, so it stands for any"));
}

TEST(Diagnostics, ACallWithoutEffectEarnsAWarning) {
  for (const char *line : {"sort(x[0..4])", "maximum(x[0], 0)", "load(x[0])"})
    EXPECT_THAT(check(inKernel(line)), HasSubstr("warning: the result of this call is not used"));
  EXPECT_EQ(check("fn put(out y) { y[0] = 1; return 2 }\n"
                  "fn show(v) { print(v); return v }\n"
                  "kernel k(inout y: f32[N]) { put(y); show(1); atomic_add(y[0], 1) }"),
            "");
}

TEST(Diagnostics, AFunctionReachedThroughItsArgumentIsNotRecursive) {
  std::string apply = "fn apply(f, t) { return f(t) }\n"
                      "kernel k(inout y: f32[4]) { y[:] = apply(g, y[:]) }\n";
  EXPECT_EQ(check(apply + "fn g(t) { return apply(exp, t) }"), "");
  EXPECT_THAT(check(apply + "fn g(t) { return apply(g, t) }"), HasSubstr("'apply' calls itself"));
}

TEST(Text, EveryKindOfLineEndCountsOnce) {
  EXPECT_EQ(check("# a\r# b\r\n\nconst A = qqq\r# c"),
            "test.tile:4:11: error: unknown name 'qqq'\nconst A = qqq\n          ^\n");
}

TEST(Text, Utf16IsRefusedByName) {
  EXPECT_THAT(check(std::string("\xFF\xFE#\0", 4)), HasSubstr("in UTF-16; save it as UTF-8"));
}

TEST(Diagnostics, AmbiguousImports) {
  Sources sources = {{"main.tile", "import \"a\"\nimport \"b\"\nconst C = A", {{"a", 1}, {"b", 2}}},
                     {"a", "const A = 1"},
                     {"b", "const A = 2"}};
  EXPECT_THAT(check(sources), HasSubstr("'A' is declared in more than one imported file"));
  sources[0].text += "\nconst A = 3";
  EXPECT_EQ(check(sources), "");
}

TEST(Text, LineEndsMarksTabsAndCommentsChangeNothing) {
  std::string plain = "kernel k(x: f32[N], out y: f32[N])\n  grid s in tiles(N, 8)\n{\n"
                      "  let a = x[s] +\n    1\n  y[s] = a\n}\n";
  auto replaced = [&](const char *from, const char *to) {
    return std::regex_replace(plain, std::regex(from), to);
  };
  std::string expected = generateText(plain);
  ASSERT_THAT(expected, HasSubstr("tile.store"));
  for (const std::string &variant :
       {replaced("\n", "\r\n"), "\xEF\xBB\xBF" + plain, replaced(" +", "\t"),
        plain.substr(0, plain.size() - 1), replaced("\n", " # \xE6\x97\xA5\xE6\x9C\xAC \xFF {\n"),
        replaced("\n", " # to the line's end\r"), plain + "# no line end",
        replaced("\n", "\n\n")}) {
    EXPECT_EQ(check(variant), "");
    EXPECT_EQ(generateText(variant), expected);
  }
}

} // namespace
} // namespace tile::test
