#include "compiler/Compile.h"
#include "compiler/Passes.h"
#include "compiler/codegen/Codegen.h"
#include "compiler/target/PtxWriter.h"
#include "compiler/target/Settings.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tile {
namespace {

LogicalResult runPasses(KernelOp kernel) {
#define TILE_RUN_PASS(function, name, summary)                                                     \
  if (failed(function(kernel)))                                                                    \
    return failure();
  TILE_PASSES(TILE_RUN_PASS)
#undef TILE_RUN_PASS
  return verify(kernel);
}

/// Overlapping needs two stages. Where they do not fit and none were asked for, one still may.
LogicalResult fitPasses(KernelOp &kernel, std::vector<Remark> &remarks) {
  if (Settings(kernel).knob("stages"))
    return runPasses(kernel);
  OwningOpRef<KernelOp> spare = kernel.clone();
  std::optional<Diagnostic> error;
  {
    ScopedDiagnosticHandler holdBack(kernel.getContext(), [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
        return failure();
      error.emplace(std::move(diagnostic));
      return success();
    });
    if (succeeded(runPasses(kernel)))
      return success();
  }
  if (Settings(kernel).knob("stages").value_or(1) == 1) {
    kernel.getContext()->getDiagEngine().emit(std::move(*error));
    return failure();
  }
  remarks.clear();
  OpBuilder(kernel).insert(*spare);
  std::exchange(kernel, spare.release()).erase();
  Settings(kernel).setKnob("stages", 1);
  return runPasses(kernel);
}

void addRemark(std::vector<Remark> &remarks, Location location, std::string text) {
  std::vector<SourcePosition> positions = positionsOf(location);
  if (positions.empty())
    return;
  const SourcePosition &at = positions.front();
  if (llvm::none_of(remarks, [&](const Remark &other) {
        return other.position.line == at.line && other.position.column == at.column &&
               other.position.file == at.file && other.text == text;
      }))
    remarks.push_back({at, std::move(text)});
}

} // namespace

std::string checkKnobs(const Knobs &knobs) {
  for (const auto &[name, value] : knobs) {
    const KnobRange *range = std::ranges::find(knobRanges, name, &KnobRange::name);
    if (range == std::end(knobRanges))
      return llvm::formatv("there is no knob '{0}'", name);
    if (value < range->least || value > range->most)
      return llvm::formatv("'{0}' must be from {1} to {2}, not {3}", name, range->least,
                           range->most, value);
  }
  return {};
}

Artifact generateCode(KernelOp kernel, Emit emit) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  PtxWriter writer(Settings(kernel).target());
  std::unique_ptr<llvm::Module> module = writer.newModule(context);
  Artifact artifact = emitKernel(kernel, *module);
  llvm::raw_string_ostream text(artifact.code);
  if (emit == Emit::Tile) {
    kernel->getParentOp()->print(text);
    return artifact;
  }
  writer.optimise(*module);
  if (emit == Emit::Llvm)
    text << *module;
  else
    artifact.code = writer.write(*module);
  return artifact;
}

std::optional<Artifact> compile(KernelOp kernel, const CompileRequest &request,
                                Diagnostics &diagnostics) {
  std::vector<Remark> remarks;
  ScopedDiagnosticHandler handler(kernel.getContext(), [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      diagnostics.error(diagnostic.getLocation(), diagnostic.str());
    else
      addRemark(remarks, diagnostic.getLocation(), diagnostic.str());
  });

  Settings settings(kernel);
  settings.setTarget(*findTarget(request.architecture));
  for (const auto &[name, value] : request.knobs)
    settings.setKnob(name, value);
  if (!request.specialization.check)
    kernel.walk([](AssertOp op) { op.erase(); });
  if (failed(fitPasses(kernel, remarks)))
    return std::nullopt;

  Artifact artifact = generateCode(kernel, request.emit);
  artifact.remarks = std::move(remarks);
  artifact.alternatives = Settings(kernel).alternatives();
  for (Knobs &alternative : artifact.alternatives)
    alternative.insert(request.knobs.begin(), request.knobs.end());
  return artifact;
}

} // namespace tile
