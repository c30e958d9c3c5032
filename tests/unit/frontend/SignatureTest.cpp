// What `describe` finds without bindings, and what it must let pass.
#include "tests/unit/frontend/Harness.h"

#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/syntax/References.h"

namespace tile::test {
namespace {

std::string compiledIn(const std::string &source) {
  ModuleSignature module = signatureOf(source);
  std::string names;
  for (const Dimension &dimension : module.entries.front().dimensions)
    if (dimension.compiledIn)
      names += dimension.name;
  return names;
}

std::string str(const Expr &expr) {
  switch (expr.kind) {
  case Expr::Kind::Literal:
    return expr.literal.str();
  case Expr::Kind::Name:
    return expr.name;
  case Expr::Kind::Present:
    return expr.name + "?";
  case Expr::Kind::IsType:
    return expr.name + " is " + std::string(nameOf(expr.literal.type));
  default:
    std::string text(nameOf(expr.fn));
    for (const Expr &operand : expr.operands)
      text += (&operand == expr.operands.data() ? "(" : ", ") + str(operand);
    return text + ")";
  }
}

TEST(CompiledIn, OnlyWhatReachesAnExtent) {
  EXPECT_EQ(compiledIn(inKernel("y[0] = f32(N + R * C)")), "");
  EXPECT_EQ(compiledIn(inKernel("let a = m[0, :]")), "C");
  EXPECT_EQ(compiledIn(inKernel("let a = m[0]")), "C");
  EXPECT_EQ(compiledIn(inKernel("let half = R // 2; let a = iota(next_pow2(half))")), "R");
  EXPECT_EQ(compiledIn(inKernel("let a = x[n * C..(n + 1) * C]")), "C");
  EXPECT_EQ(compiledIn(inKernel("let a = x[N - 4..N]")), "");
  EXPECT_EQ(compiledIn(inKernel("for t in tiles(N, C) { y[t] = 0 }")), "C");
  EXPECT_EQ(compiledIn(inKernel("let a = iota(if N > 64 { 128 } else { 64 })")), "N");
  EXPECT_EQ(compiledIn(inKernel("static for j in 0..R { y[j] = 0 }")), "R");
  EXPECT_EQ(compiledIn("kernel k(x: f32[A, B]) const A {}"), "A");
  EXPECT_EQ(compiledIn("kernel k(x: f32[A], w: f32[B], y: f32[2 * B]) { let a = y[:] }"), "B");
}

TEST(CompiledIn, ThroughFunctions) {
  EXPECT_EQ(compiledIn(inKernel("f(m)") + "fn f(t: T[P, Q]) { let a = iota(Q) + P }"), "C");
  EXPECT_EQ(compiledIn(inKernel("let a = iota(pick(R))") +
                       "fn pick(n) { if n > 64 { return 128 }; return 64 }"),
            "R");
}

TEST(CompiledIn, OnEverySideThatMayBeLive) {
  std::string header = "kernel k(a: f32[A], b: f32[B], d: f32[D], const c: bool) {";
  EXPECT_EQ(compiledIn(header + "if c { let t = a[:] } else { let t = d[:] } }"), "AD");
  EXPECT_EQ(compiledIn(header + "let t = if c { a } else { b }; let u = t[:] }"), "AB");
  EXPECT_EQ(compiledIn(header + "let t = (if c { a[:] } else { 0 }) + d[:] }"), "AD");
  EXPECT_EQ(compiledIn(header + "if c { return }; let t = b[:] }"), "B");
}

TEST(Check, PassesWhatSomeBindingMakesRight) {
  for (const char *body : {
           "y[:] = T(x[:] + w[:])",
           "y[0..64] = x[:]",
           "y[0] = f32(x[0]) * 2",
           "y[0] = x[0] & 1",
           "let b = if present(w) { f32(w[:]) } else { 1 }; y[:] = T(f32(x[:]) * b)",
           "if present(w) and w[0] > 0 { y[0] = 1 }",
           "let U = if T == f64 { f64 } else { f32 }; y[0] = T(sum(U(x[:])))",
           "let f = if c { exp } else { tanh }; y[0] = T(f(x[0]))",
           "let v = if c { x[:] } else { x[0] }; if c { y[:] = v } else { y[0] = v }",
           "let v = sum(x[:][:, new], axis=axis, keep=c); y[0] = T(sum(v))",
           "if B == 32 { y[0..32] = x[0..B] }",
           "if c { static_assert(false) }",
           "static_assert(B != 64)",
           "if false { nothing() }",
           "var t = x[0]; static for j in 0..axis { if j > 0 { t += x[:][j - 1] } }",
           "let (v, j) = sort(x[:]); y[:] = v; y[0..4] = topk(v, 4)[0]",
           "let grid = 1; let tune = 2; let where = 3; let sum = grid + tune + where; let fn = sum",
       }) {
    EXPECT_EQ(check(std::string("kernel k(x: T[N], w?: T[M], out y: T[N], const c: bool, "
                                "const axis: i64) tune B in (64, 128) {") +
                    body + "}"),
              "")
        << body;
  }
}

TEST(Check, ARequirementMayTieATunedNameToADimension) {
  EXPECT_EQ(check("kernel k(x: f32[N], out y: f32[N]) tune B in (8, 16) require B == N"
                  "{ y[:] = x[0..B]; let t = mma(x[new, :], x[0..B, new]) }"),
            "");
}

TEST(Check, AKernelMayBeNamedAfterABuiltInThatItUses) {
  EXPECT_EQ(check("kernel sort(inout x: f32[8]) { x[:] = sort(x[:])[0] + sum(x[:]) }\n"
                  "host sum(inout x: f32[8]) { sort(x) }"),
            "");
}

TEST(Signature, Header) {
  Entry entry = signatureOf(R"(
    const LANES = 4
    fn blocks(n, size) { if n < size { return 1 }; return cdiv(n, size) }
    kernel k(out out: T[2 * N, LANES], inout x?: u8[N], n: i64, w: T[n], s: f32 = rsqrt(f32(N)),
             const c: bool = not present(x))
      where T in (f16, bf16)
      require N % 2 == 0,
              T == f16 or s>0
      tune B in (64, 2 * 64), UNROLL in (true, false)
      grid i in 0..blocks(N, B), j in tiles(8, N, B)
    {})")
                    .entries.at(0);
  const std::vector<Parameter> &parameters = entry.parameters;
  EXPECT_EQ(parameters[0].name, "out");
  EXPECT_EQ(parameters[0].access, Access::Out);
  EXPECT_EQ(parameters[0].type.variable, "T");
  EXPECT_EQ(str(parameters[0].shape[0]), "mul(2, N)");
  EXPECT_EQ(str(parameters[0].shape[1]), "4");
  EXPECT_TRUE(parameters[1].optional);
  EXPECT_EQ(parameters[1].type.fixed, DType::U8);
  EXPECT_EQ(str(parameters[3].shape[0]), "cast(n)");
  EXPECT_EQ(str(*parameters[4].defaultValue), "rsqrt(cast(N))");
  EXPECT_EQ(parameters[5].kind, Parameter::Kind::Constant);
  EXPECT_EQ(str(*parameters[5].defaultValue), "not(x?)");
  EXPECT_EQ(entry.types.at(0).allowed, (std::vector{DType::F16, DType::BF16}));
  EXPECT_EQ(entry.dimensions.size(), 1);
  EXPECT_EQ(entry.requirements.at(1).text, "T == f16 or s>0");
  EXPECT_EQ(entry.requirements[1].position.line, 8);
  EXPECT_EQ(str(entry.requirements[1].condition), "or(T is f16, lt(0, s))");
  EXPECT_EQ(entry.tunables.at(0).values[1].asInt(), 128);
  EXPECT_EQ(entry.tunables.at(1).values[0], Scalar::fromBool(true));
  EXPECT_EQ(str(entry.grid.at(0)), "select(select(lt(N, B), false, true), cdiv(N, B), 1)");
  EXPECT_EQ(str(entry.grid.at(1)), "cdiv(sub(N, 8), B)");
}

TEST(Signature, HostBody) {
  std::vector<HostStatement> body = signatureOf(R"(
    host h(x: T[N], out y: T[N]) {
      if N == 0 { return }
      let parts = scratch(T, [SM_COUNT], fill=0)
      copy(b=parts[:, new], a=x[1..N, new], s=2)
    }
    kernel copy(a: T[M, 1], out b: T[P, 1], s: f32) {})")
                                        .entries.at(0)
                                        .body;
  ASSERT_EQ(body.size(), 1);
  EXPECT_EQ(str(*body[0].value), "select(eq(N, 0), false, true)");
  body = std::vector(body[0].thenBody);
  ASSERT_EQ(body.size(), 4);
  EXPECT_EQ(body[0].kind, HostStatement::Kind::Scratch);
  EXPECT_EQ(str(body[0].shape.at(0)), "SM_COUNT");
  EXPECT_EQ(body[0].value->type.variable, "T");
  EXPECT_EQ(body[1].view->tensor, body[0].name);
  EXPECT_EQ(str(body[2].view->indices.at(0).bounds.at(1)), "N");
  EXPECT_EQ(body[3].name, "copy");
  EXPECT_EQ(body[3].arguments.at(0).tensor->tensor, body[2].name);
  EXPECT_EQ(body[3].arguments.at(2).scalar->literal, Scalar::fromDouble(DType::F32, 2));
}

TEST(Signature, AStaticAssertionInAHostBecomesARequirement) {
  Entry host = signatureOf("host h(const c: bool, const n: i64) {"
                           "if c { static_assert(n > 0, \"why\") } else { static_assert(false) } }")
                   .entries.at(0);
  EXPECT_EQ(host.requirements.at(0).text, "why");
  EXPECT_EQ(str(host.requirements[0].condition), "or(not(c), lt(0, n))");
  EXPECT_EQ(str(host.requirements.at(1).condition), "c");
}

TEST(Signature, ListsImportedKernelsThatAHostCalls) {
  Sources sources = {
      {"main", "import \"lib\"\nhost run() { both() }\nkernel step() {}", {{"lib", 1}}},
      {"lib",
       "import \"main\"\nhost both() { step() }\nkernel step() {}\nkernel idle() {}",
       {{"main", 0}}}};
  std::vector<Entry> entries = signatureOf(sources).entries;
  ASSERT_EQ(entries.size(), 4);
  EXPECT_FALSE(entries[1].imported);
  EXPECT_TRUE(entries[3].imported);
  EXPECT_NE(entries[3].name, entries[1].name);
  EXPECT_EQ(entries[2].body.at(0).name, entries[3].name);
}

TEST(References, AreFoundEvenInBrokenText) {
  std::vector<Reference> found = findReferences(
      "# import \"no\"\n import \"a b.tile\" $ {{ print(\"import\")\nextern fn f( from \"f.cu\"");
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(std::tie(found[0].path, found[0].isImport, found[0].line, found[0].column),
            std::tuple("a b.tile", true, 2, 9));
  EXPECT_EQ(std::tie(found[1].path, found[1].isImport), std::tuple("f.cu", false));
}

} // namespace
} // namespace tile::test
