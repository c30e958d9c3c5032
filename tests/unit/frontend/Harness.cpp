#include "tests/unit/frontend/Harness.h"

#include "compiler/frontend/Frontend.h"
#include "compiler/interpreter/Interpreter.h"

namespace tile::test {

Sources sourcesOf(std::string text) { return {{"test.tile", std::move(text)}}; }

std::string inKernel(std::string_view body) {
  return "kernel k(x: f32[N], m: f16[R, C], i: i32[N], out y: f32[N], inout z: i32[N], s: f32, "
         "n: i64) {\n" +
         std::string(body) + "\n}\n";
}

std::string check(const Sources &sources) {
  Diagnostics diagnostics(sources);
  bool described = describe(sources, diagnostics).has_value();
  EXPECT_EQ(described, !diagnostics.hasErrors());
  return diagnostics.text();
}

std::string check(std::string text) { return check(sourcesOf(std::move(text))); }

ModuleSignature signatureOf(const Sources &sources) {
  Diagnostics diagnostics(sources);
  std::optional<ModuleSignature> module = describe(sources, diagnostics);
  if (!module)
    throw std::runtime_error(diagnostics.text());
  return *module;
}

ModuleSignature signatureOf(std::string text) { return signatureOf(sourcesOf(std::move(text))); }

std::string generateText(const Sources &sources, const Instance &instance, bool withLocations) {
  Specialization specialization{.entry = "k", .types = instance.types, .absent = instance.absent};
  for (const auto &[name, value] : instance.constants)
    specialization.constants[name] = Scalar::fromInt(DType::I64, value);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  Diagnostics diagnostics(sources);
  mlir::OwningOpRef<mlir::ModuleOp> module =
      generate(context, sources, specialization, diagnostics);
  EXPECT_EQ(!module, diagnostics.hasErrors());
  if (!module)
    return diagnostics.text();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, mlir::OpPrintingFlags().enableDebugInfo(withLocations).useLocalScope());
  return text;
}

std::string generateText(std::string text, const Instance &instance) {
  return generateText(sourcesOf(std::move(text)), instance);
}

std::string interpretOn(std::string text, std::vector<int64_t> &y, bool checking) {
  InterpretRequest request{sourcesOf(std::move(text)), {.entry = "k", .check = checking}};
  request.tensors["y"] = {reinterpret_cast<uint64_t>(y.data()), {1}};
  request.scalars["N"] = Scalar::fromInt(DType::I64, y.size());
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  Diagnostics diagnostics(request.sources);
  if (auto module = generate(context, request.sources, request.specialization, diagnostics)) {
    bool failed =
        mlir::failed(interpret(*module->getOps<KernelOp>().begin(), request, diagnostics));
    EXPECT_EQ(failed, diagnostics.hasErrors());
  }
  return diagnostics.text();
}

size_t occurrences(std::string_view text, std::string_view part) {
  return llvm::StringRef(text).count(part);
}

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- > 0)
    text += part;
  return text;
}

} // namespace tile::test
