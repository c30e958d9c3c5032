// Every message of the front end, with the smallest source that earns it.
#include "tests/unit/frontend/Harness.h"

namespace tile::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Case {
  const char *source;
  const char *message;
};

void expectOneError(const std::string &source, const char *message) {
  SCOPED_TRACE(source);
  std::string text = check(source);
  EXPECT_THAT(text, StartsWith("test.tile:"));
  EXPECT_THAT(text.substr(0, text.find('\n')), HasSubstr(message));
  EXPECT_EQ(occurrences(text, ": error: "), 1) << text;
}

void expectInFile(std::initializer_list<Case> cases) {
  for (const Case &item : cases)
    expectOneError(item.source, item.message);
}

/// `declarations` follow the kernel of `inKernel`.
void expectInBody(std::initializer_list<Case> cases, const std::string &declarations = "") {
  for (const Case &item : cases)
    expectOneError(inKernel(item.source) + declarations, item.message);
}

TEST(Errors, Tokens) {
  expectInBody({
      {"print(\"open)", "2:7: error: this string has no closing quote"},
      {"let a = $", "2:9: error: unexpected character '$'"},
      {"let \xC3\xA9 = 1", "unexpected byte 0xC3"},
      {"let a = 1x", "this number is malformed"},
      {"let a = 1.2.3", "this number is malformed"},
      {"let a = 18446744073709551616", "does not fit in 64 bits"},
      {"let a = 1e999", "does not fit in 64 bits"},
      {"let a = s ** 2", "'**' is not an operator; write 'pow(a, b)'"},
      {"let a = true && false", "write 'and'"},
      {"let a = !true", "write 'not'"},
  });
}

TEST(Errors, StatementSyntax) {
  expectInBody({
      {"let = 1", "2:5: error: expected a name, found '='"},
      {"let if = 1", "expected a name, found 'if'"},
      {"let a 1", "expected '=', found '1'"},
      {"let a = (1 + 2\nlet b = 3", "2:15: error: expected ')', found 'let'"},
      {"let a = 1 2", "expected the end of the statement"},
      {"let a = *", "expected an expression, found '*'"},
      {"let a = 0 < n < 4", "comparisons do not chain"},
      {"let a = x[0:4]", "a range is written 'begin..end'"},
      {"let a = sum(axis=0, x[:])", "by position cannot follow one by name"},
      {"s + 1 = 2", "only a 'var' or elements of a tensor can be assigned"},
      {"break", "'break' is outside any loop"},
      {"for j 0..4 {}", "expected 'in'"},
      {"if true y[0] = 1", "expected '{'"},
  });
}

TEST(Errors, DeclarationSyntax) {
  expectInFile({
      {"kernal k() {}", "found 'kernal'; did you mean 'kernel'?"},
      {"1", "expected a declaration"},
      {"kernel k {}", "expected '('"},
      {"kernel k() {", "expected '}', found the end of the file"},
      {"kernel k() gird i in 0..4 {}", "found 'gird'; did you mean 'grid'?"},
      {"kernel k() tune B in 4 {}", "expected a list of candidates"},
      {"kernel k() tune B in () {}", "'B' needs at least one candidate"},
      {"host h() grid i in 0..4 {}", "a host has no grid"},
      {"import other", "expected a path in double quotes"},
      {"import \"other.tile\"", "1:8: error: cannot find 'other.tile'"},
      {"extern fn f(x: f32) -> f32 from \"f.cu\"", "cannot find 'f.cu'"},
      {"const A = 1 2", "expected the end of the line"},
      {"fn f() {}\nkernel f() {}", "2:8: error: 'f' is declared twice"},
  });
}

TEST(Errors, Headers) {
  expectInFile({
      {"kernel k(x) {}", "'x' needs a type"},
      {"kernel k(x: f32, x: f32) {}", "1:18: error: 'x' is declared twice"},
      {"kernel k(B: i64) tune B in (1) {}", "'B' is declared twice"},
      {"kernel k(SM_COUNT: i64) {}", "is the device's"},
      {"kernel k(x: f32[1, 1, 1, 1, 1, 1, 1]) {}", "at most 6 axes"},
      {"kernel k(const x: f32[4]) {}", "only a scalar can be 'const'"},
      {"kernel k(out x: f32) {}", "a tensor of one element is f32[]"},

      {"kernel k(x: T[T]) {}", "a dimension must be one integer, but is the type T"},
      {"kernel k(x: f32[N], y: N[4]) {}", "'N' must be a type"},
      {"kernel k(x: f32[-1]) {}", "a dimension cannot be negative"},
      {"kernel k(x: f32[M + 1]) {}", "unknown name 'M'"},
      {"kernel k(x: f32[B]) tune B in (4) {}", "cannot depend on the tuned name 'B'"},
      {"kernel k(s: i64 = B) tune B in (4) {}", "cannot depend on the tuned name 'B'"},
      {"kernel k(a: i64 = b, b: i64 = 1) {}", "whose own default comes later"},
      {"kernel k(a: i32 = 0.5) {}", "the literal 0.5 is a float, and cannot be i32"},
      {"kernel k(x: Type[4]) where Typ in (f32) {}", "did you mean 'Type'?"},
      {"kernel k(x: T[4]) where T in (f32), T in (f16) {}", "'T' is limited twice"},
      {"kernel k(x: T[4], y: U[4]) where U in (T) {}", "'where' takes fixed types"},
      {"kernel k(x: f32[N]) const M {}", "'M' is not a dimension"},
      {"kernel k(x: f32[N]) tune B in (N) {}", "a candidate of 'tune' must be"},
      {"kernel k(x: f32[N]) require N {}", "a requirement must be bool, but is i64"},
      {"kernel k(x: f32[N]) require x[0] > 0 {}", "only the body of a kernel can use the elements"},
      {"kernel k(x: f32[N]) grid i in N {}", "must be a range 'begin..end' or tiles(...)"},
      {"kernel k() grid i in 0..4, j in 0..i {}", "'i' is an index of the grid"},
      {"kernel k(x: f32[N]) grid N in 0..N {}", "'N' is an index of the grid"},
      {"kernel k() grid a in 0..1, b in 0..1, c in 0..1, d in 0..1, e in 0..1, f in 0..1, "
       "g in 0..1 {}",
       "a grid may have at most 6 axes"},
      {"kernel k(s: T) require s * 0.5 > 0 {}", "cannot be computed at launch"},
      {"const A = B\nconst B = 1 + B", "defined in terms of itself"},
      {"const A = SM_COUNT", "known only at run time"},
      {"const A = iota(4)", "only the body of a kernel can use tiles"},
  });
}

TEST(Errors, Names) {
  expectInBody({
      {"let total = 1; let b = totl", "unknown name 'totl'; did you mean 'total'?"},
      {"let a = sqr(s)", "did you mean 'sqrt'?"},
      {"let a = sigmiod(s)", "did you mean 'sigmoid'?"},
      {"let a = _rank", "unknown name '_rank'"},
      {"if s > 0 { let a = 1.0 }\ny[0] = a", "unknown name 'a'"},
      {"let a = span(0, 4).strat", "has no member 'strat'; did you mean 'start'?"},
      {"let a = f32.shape", "what stands before '.' must be"},
  });
}

TEST(Errors, Types) {
  expectInBody({
      {"let a = i[0] + u32(1)", "'+' cannot mix i32 and u32; cast one of them"},
      {"let a = f16(s) > bf16(s)", "'>' cannot mix f16 and bf16"},
      {"let a = maximum(e4m3(s), e5m2(s))", "cannot mix e4m3 and e5m2"},
      {"let a = e4m3(s) + s", "not defined on e4m3, which has no arithmetic"},
      {"let a = -tf32(s)", "not defined on tf32, which has no arithmetic"},
      {"let a = sum(e5m2(x[:]))", "'sum' is not defined on e5m2"},
      {"let a = sigmoid(e4m3(s))", "in 'sigmoid': this type has no arithmetic"},
      {"let a = s & s", "'&' is not defined on f32"},
      {"let a = 1.5 << 1", "'<<' is not defined on floats"},
      {"let a = u8(n) + 256", "the literal 256 does not fit in u8"},
      {"let a = u32(n) * -1", "the literal -1 does not fit in u32"},
      {"let a = f16(s) * 70000", "does not fit in f16"},
      {"let a = s * 1e39", "does not fit in f32"},
      {"let a = where(true, e4m3(s), -inf)", "the literal -inf does not fit in e4m3"},
      {"let a = -9223372036854775809", "does not fit in i64"},
      {"z[0] = n", "the value stored to 'z' must be i32, but is i64, which needs a cast: i32(...)"},
      {"z[0] = 1.5", "is a float, and cannot be i32"},
      {"y[0] = f64(s)", "needs a cast: f32(...)"},
      {"var a = 0; a = s", "the value assigned to 'a' must be i64, but is f32"},
      {"var a = f16(0); a += s", "must be f16, but is f32"},
      {"let a: i8 = n", "must be i8, but is i64"},
      {"let a = n and true", "an operand of 'and' must be bool, but is i64"},
      {"let a = not n", "the operand of 'not' must be bool"},
      {"let a = where(n, 1, 2)", "'condition' of 'where' must be bool"},
      {"let a = any(x[:])", "must be bool, but is f32[N]"},
      {"let a = x + 1", "but is the tensor 'x'; index it to read from it"},
      {"let a = f32(\"one\")", "the operand of a cast must be a scalar or a tile, but is a string"},
      {"let a = bitcast(i16, s)", "'bitcast' cannot make i16 from f32"},
      {"let a = zeros(4, [4])", "'type' of 'zeros' must be a type"},
  });
  expectInFile({{"kernel k(x: T[N], out y: T[N]) where T in (f16, bf16) { y[0] = f32(x[0]) }",
                 "must be T (f16 or bf16), but is f32, which needs a cast: T(...)"}});
}

TEST(Errors, Shapes) {
  expectInBody({
      {"let a = iota(4) + iota(5)", "the shapes [4] and [5] do not broadcast together"},
      {"let a = m[:, 0..4] + m[:, 0..8]", "the shapes [R, 4] and [R, 8]"},
      {"y[0..4] = x[0..8]", "has shape [8], which does not broadcast to [4]"},
      {"y[0] = x[0..8]", "has shape [8], which does not broadcast to []"},
      {"var a = 0.0; a = x[0..8]", "the value assigned to 'a' has shape [8]"},
      {"let a = mma(m[0..64, 0..32], m[0..16, 0..64])", "is given [64, 32] and [16, 64]"},
      {"let a = mma(m[0, :], m[:, :])", "is given [C] and [R, C]"},
      {"let a = mma(m[0..4, 0..4], f32(m[0..4, 0..4]))", "is given f16 and f32"},
      {"let a = mma(zeros(i32, [4, 4]), zeros(i32, [4, 4]))", "a float or an 8-bit integer"},
      {"let a = m[0..4, 0..4]; let b = mma(a, a, a)", "sums in f32, but the accumulator is f16"},
      {"let a = m[0..4, 0..4]; let b = mma(a, a, x[0..8])", "the accumulator has shape [8]"},
      {"let a = zeros(f32, [n])", "a tile's extent must be constant"},
      {"var b = 4; let a = iota(b)", "must be constant"},
      {"let a = iota(SM_COUNT)", "must be constant"},
      {"let a = zeros(f32, [0])", "must be positive, but is 0"},
      {"let a = zeros(f32, 4)", "must be a list of extents"},
      {"let a = zeros(f32, [iota(4)])", "an item of a list must be a scalar"},
      {"let a = reshape(iota(6), [4, 2])", "'reshape' cannot make [4, 2] from [6]"},
      {"let a = reshape(iota(6), [4, -1])", "'reshape' cannot make [4, -1] from [6]"},
      {"let a = permute(m[:, :], [0, 0])", "must name each axis of [R, C] once"},
      {"let a = permute(m[:, :], 1)", "must be a list of axes"},
      {"let a = broadcast(iota(4), [8])", "does not broadcast to [8]"},
      {"let a = concat(m[0..2, 0..3], m[0..2, 0..4])",
       "cannot join [2, 3] and [2, 4] along axis 0"},
      {"let a = sum(x[:], axis=1)", "'axis' of 'sum' is 1, but must be from -1 to 0"},
      {"let a = sum(s, axis=0)", "there is none to choose"},
      {"let a = sum(m[:, :], axis=(0, -2))", "names an axis twice"},
      {"let a = sum(x[:], axis=n)", "must be constant"},
      {"let a = sum(x[:], keep=s > 0)", "'keep' of 'sum' must be constant"},
      {"let a = max(s, s)", "for two values use 'maximum'"},
      {"let a = cumsum(s)", "must be a tile, but is f32"},
      {"let a = sort(s)", "2:9: error: in 'sort': this needs a tile"},
      {"let a = topk(iota(4), 5)", "in 'topk': K must be from 1 to"},
      {"let a = topk(iota(4), n)", "the argument 'K' of 'topk' must be constant"},
  });
  expectInFile(
      {{"kernel k(a: f16[M, K], b: f16[N, K]) tune BM in (128), BN in (256, 64), BK in (64)"
        "{ let c = mma(a[0..BM, 0..BK], b[0..BN, 0..BK]) }",
        "[BM, BK] and [BN, BK] ([128, 64] and [256, 64] in the default tuning)"},
       {"kernel k(q: f16[S, D]) tune BM in (64), BN in (128, 64) { let s = mma(q[0..BM, :], "
        "q[0..BN, :]) }",
        "is given [BM, D] and [BN, D]"}});
}

TEST(Errors, Indexing) {
  expectInBody({
      {"let a = x[0, 0]", "the tensor 'x' has 1 axis, but is given 2 indices"},
      {"let a = x[s]", "an index must be an integer, but is f32"},
      {"let a = x[x[:] > 0]", "an index must be an integer, but is bool[N]"},
      {"let a = x[f32]", "must be an integer, a span, a range, ':' or 'new'"},
      {"let a = x[0..n]", "must have a constant length"},
      {"let a = x[i64(x[0])..i64(x[1]) + 4]", "must have a constant length"},
      {"let a = random(1, x[:])", "the seed and the counter must be integers"},
      {"let a = x[n..n]", "the length of a range must be positive"},
      {"let a = x[0..0.5]", "the end of a range must be an integer"},
      {"let a = iota(4)[4]", "the index 4 is out of range for axis 0 of i64[4]"},
      {"let a = iota(4)[-1]", "the index -1 is out of range"},
      {"let a = iota(4)[2..6]", "the index 2..6 is out of range"},
      {"let a = m[iota(2), iota(3)]", "the shapes [2] and [3]"},
      {"let a = f32[0]", "what is indexed must be a tensor or a tile"},
      {"let a = (1, 2)[2]", "the index is 2, but must be from -2 to 1"},
      {"let a = (1, 2)[0, 0]", "a tuple of 2 takes one index"},
      {"let a = y[0]", "'y' is write-only; declare it 'inout'"},
      {"y[0] += 1", "'y' is write-only"},
      {"x[0] = 1", "'x' is read-only; declare it 'out' or 'inout'"},
      {"y = s", "a tensor is written through an index"},
      {"var a = iota(4); a[0] = 1", "the elements of a tile cannot be assigned"},
      {"f32[0] = 1", "what is written must be a tensor"},
      {"atomic_add(y[0], 1)", "'atomic_add' needs 'y' to be declared 'inout'"},
      {"atomic_add(z, 1)", "must be written as an index expression"},
      {"let a = load(x[0..4], mask=iota(4))", "the mask must be bool"},
      {"let a = load(x[0..4], mask=iota(8) > 1)", "the mask has shape [8]"},
      {"let a = load(i[0..4], pad=-inf)", "is a float, and cannot be i32"},
  });
  expectInFile({{"kernel k(inout y: f32[N]) { atomic_or(y[0], 1) }", "is not defined on f32"}});
}

TEST(Errors, Statements) {
  expectInBody({
      {"let a = 1 if s > 0 else 2", "a choice is written 'if c { a } else { b }'"},
      {"if s > 0 {} elif s < 0 {}", "write 'else if'"},
      {"let a = 1, 2", "a tuple needs '(' and ')'"},
      {"assert s > 0", "the arguments of 'assert' need '(' and ')'"},
      {"const A = 1", "'const' cannot be declared inside a body; use 'let'"},
      {"// why", "a comment starts with '#'"},
      {"print('a')", "strings are in double quotes"},
      {"let a = 1; a = 2", "'a' cannot be assigned, because it is not declared with 'var'"},
      {"for j in 0..4 { j += 1 }", "'j' cannot be assigned"},
      {"var a = x", "a 'var' must be a scalar, a tile, a span or a tuple"},
      {"var a = span(0, 4); a = span(0, 8)", "must be a span of 4 without a limit"},
      {"var a = span(0, 4); a = span(0, 4, 3)", "but is a span of 4 with a limit"},
      {"for j in 0..4.0 {}", "but is the literal 4.0"},
      {"let a = concat(x[0..1], x[1..2], x[2..4])", "'concat' joins two tiles"},
      {"let (a, b) = (1, 2, 3)", "must be a tuple of 2, but is a tuple of 3"},
      {"let a = 1\n  + 2", "this value is not used"},
      {"let a = print(1)", "this call gives no value"},
      {"if x[:] > 0 {}", "must be one bool, but is bool[N]; use any(...)"},
      {"if n {}", "the condition of 'if' must be bool, but is i64"},
      {"while n {}", "the condition of 'while' must be bool"},
      {"let a = if s > 0 { 1 }", "needs an 'else'"},
      {"let a = if s > 0 { 1 } else { let b = 2 }", "must end in a value"},
      {"let a = if s > 0 { x } else { i }", "gives the tensor 'x', and the other the tensor 'i'"},
      {"let a = if s > 0 { iota(2) } else { iota(3) }", "the shapes [2] and [3]"},
      {"let a = if s > 0 { return; 1 } else { 2 }", "a jump cannot leave an 'if'"},
      {"for j in n {}", "what 'for' goes over must be a range"},
      {"static for j in 0..n {}", "a bound of 'static for' must be constant"},
      {"return 1", "an entry point returns no value"},
      {"static_assert(1 > 2, \"why\")", "static assertion failed: why"},
      {"static_assert(n > 2)", "must be constant"},
      {"assert(true, 1)", "'message' of 'assert' must be a string"},
      {"print(x)", "what is printed must be"},
      {"let a = scratch(f32, [4])", "only a host can make 'scratch'"},
      {"if N > 4 { let a = nothing }", "unknown name 'nothing'"},
      {"var a = false; if a { let b = nothing }", "unknown name 'nothing'"},
  });
}

TEST(Errors, Calls) {
  expectInBody(
      {
          {"let a = s(1)", "what is called must be a function or a type"},
          {"let a = abs(1, 2)", "'abs' takes 1 argument, but is given 2"},
          {"let a = exp(1, true, 2)", "takes at most 2 arguments"},
          {"let a = sum(x[:], axes=0)", "has no parameter 'axes'; did you mean 'axis'?"},
          {"print(end=1)", "'print' has no parameter 'end'"},
          {"let a = abs(1, x=2)", "'x' is given twice"},
          {"let a = pair(x[:])", "'pair' needs an argument for 'b'"},
          {"let a = pair(x[0..4], x[0..8])", "'b' of 'pair' has shape [8], but must have [4]"},
          {"let a = pair(x[:], m[:, :])", "must have 1 axis, but f16[R, C] has 2"},
          {"let a = pair(x, i)", "must hold f32, but the tensor 'i' holds i32"},
          {"let a = pair(f16(x[:]), x[:])", "must be f16, but is f32"},
          {"fill(x)", "must be a tensor declared 'out' or 'inout'"},
          {"let a = forever(1)", "'forever' calls itself"},
          {"let a = sometimes(s)", "returns a value on some paths, but not on all"},
          {"mixed(s)", "either every 'return' of a function has a value, or none has"},
          {"let a = narrow(s)", "the result of 'narrow' must be f16, but is f32"},
          {"let a = single(s)", "the result of 'single' must be a tuple of 2"},
          {"twice(1, 2)", "'a' is declared twice"},
          {"let a = optional()", "'a' was left out; use it only under 'if present(a)'"},
          {"other()", "only a host can call the entry point 'other'"},
          {"let a = reduce(wide, x[:], 0)", "works on scalars alone, and cannot use tiles"},
          {"let a = reduce(noisy, x[:], 0)", "cannot use 'print'"},
          {"let a = reduce(maximum, x[:], x[:])", "'identity' of 'reduce' must be a scalar"},
          {"let a = scan(maximum, (x[:], x[:]), 0)", "must be a tuple of 2"},
          {"let a = reduce(div, i[:], 0)", "the result of 'f' of 'reduce' must be i32, but is f32"},
      },
      R"(fn pair(a: T[L], b: T[L]) { return 1 }
         fn fill(out t) { t[0] = 1 }
         fn forever(a) { return forever(a) }
         fn sometimes(a) { if a > 0 { return 1 } }
         fn mixed(a) { if a > 0 { return 1 }; return }
         fn narrow(a) -> f16 { return a }
         fn single(a) -> (f32, f32) { return a }
         fn twice(a, a) {}
         fn optional(a?) { return a + 1 }
         fn wide(a, b) { return sum(a + iota(2)) }
         fn noisy(a, b) { print(a); return a }
         kernel other() {})");
}

TEST(Errors, Hosts) {
  auto expectInHost = [](const std::string &body, const char *message) {
    expectOneError("host h(x: f32[N], i: i32[N], out y: f32[N], n: i64, const c: i64) {\n" + body +
                       "\n}\nkernel copy(a: T[N], out b: T[N], s: i32 = 0) {}",
                   message);
  };
  expectInHost("copy(x)", "'copy' needs an argument for 'b'");
  expectInHost("copy(1, y)", "the argument 'a' of 'copy' must be a tensor");
  expectInHost("copy(x[:, new], y)", "must have 1 axis, but has 2");
  expectInHost("copy(i, y)", "the argument 'b' of 'copy' must hold i32, but holds f32");
  expectInHost("copy(y, x)", "is written, but the tensor passed is read-only");
  expectInHost("copy(x, y, s=0.5)", "is a float, and cannot be i32");
  expectInHost("copy(x[span(0, 4)], y)", "an index of a view must be");
  expectInHost("let v = x[new, new, new, new, new, new]", "at most 6 axes");
  expectInHost("let v = scratch(f32, [1, 1, 1, 1, 1, 1, 1])", "at most 6 axes");
  expectInHost("let v = scratch(f32, N)", "must be a list of extents");
  expectInHost("let v = if n > 0 { x[1..N] } else { i }",
               "between the tensor 'x' and the tensor 'i'");
  expectInHost("copy(x, if n > 0 { y } else { x })", "the tensor passed is read-only");
  expectInHost("if x[0] > 0 {}", "only a kernel can read a tensor");
  expectInHost("y[0] = 1", "only the body of a kernel can use a write");
  expectInHost("print(n)", "only the body of a kernel can use 'print'");
  expectInHost("for j in 0..n { copy(x, y) }", "only the body of a kernel can loop");
  expectInHost("let a = (1, 2)[N]", "this must not depend on any argument");
  expectInHost("let big = N * N * N * N * N; static_assert(big > 0)",
               "state it in a 'require' clause");
  expectInHost("h(x, i, y, n, c)", "hosts cannot be recursive");
  expectOneError("host h(s: T) { let t = scratch((s * 0.5).dtype, [1]) }",
                 "must be a fixed type or a type variable");
}

TEST(Errors, ExternFunctions) {
  auto checkWithCuda = [](const std::string &text) {
    return check({{"test.tile", text, {{"f.cu", 1}}}, {"f.cu", "not parsed"}});
  };
  EXPECT_THAT(checkWithCuda("extern fn f(a) -> f32 from \"f.cu\"\n" + inKernel("y[0] = f(s)")),
              HasSubstr("each need a scalar type"));
  std::string declared = "extern fn f(a: f32) -> f32 from \"f.cu\"\n";
  EXPECT_THAT(checkWithCuda(declared + inKernel("y[0] = f(f64(s))")),
              HasSubstr("the argument 'a' must be f32, but is f64"));
  EXPECT_THAT(checkWithCuda(declared + "kernel k(s: f32 = f(1)) {}"),
              HasSubstr("only the body of a kernel can use an extern function"));
}

TEST(Errors, WithBindings) {
  EXPECT_THAT(generateText("kernel kk() {}"), HasSubstr("there is no kernel 'k'"));
  EXPECT_THAT(generateText("host k() {}"), HasSubstr("'k' is a host"));
  EXPECT_THAT(generateText("kernel k(x: T[4]) {}"), HasSubstr("the type 'T' is not bound"));
  EXPECT_THAT(generateText("kernel k(x: T[4]) where T in (f16, f32) {}", {{{"T", DType::I8}}}),
              HasSubstr("T (f16 or f32) cannot be i8"));
  EXPECT_THAT(generateText("kernel k(const c: bool) {}"),
              HasSubstr("'c' is compiled in, but has no"));
  EXPECT_THAT(generateText(inKernel("y[:] = 0")), HasSubstr("'N' has no value"));
  EXPECT_THAT(generateText("kernel k(x: f32[N]) require N % 2 == 0 {}", {{}, {{"N", 3}}}),
              HasSubstr("the requirement 'N % 2 == 0' does not hold"));
  EXPECT_THAT(generateText(inKernel("y[:] = m[0, :]"), {{}, {{"N", 3}, {"C", 4}}}),
              HasSubstr("has shape [4], which does not broadcast to [3]"));
  EXPECT_THAT(generateText("kernel k(b?: f32[4]) { let a = b[0] }", {.absent = {"b"}}),
              HasSubstr("'b' was left out"));
  // A dimension that is compiled in does not excuse the dead side.
  EXPECT_THAT(generateText(inKernel("if N == 8 { y[0..8] = x[:] }"), {{}, {{"N", 4}}}),
              HasSubstr("does not broadcast to [8]"));
}

} // namespace
} // namespace tile::test
