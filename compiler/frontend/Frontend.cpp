#include "compiler/frontend/Frontend.h"

#include "compiler/frontend/check/Describe.h"
#include "compiler/frontend/evaluator/Header.h"
#include "compiler/frontend/evaluator/Statements.h"
#include "dialect/Ops.h"

#include "mlir/IR/Verifier.h"

namespace tile {
namespace frontend {
namespace {

void deliver(const Program &program, const std::vector<Report> &reports, Diagnostics &diagnostics) {
  for (const Report &report : reportsToShow(reports)) {
    if (report.isWarning)
      diagnostics.warning(program.resolve(report.position), report.message);
    else
      diagnostics.error(program.resolve(report.position), report.message);
    for (const Note &note : report.notes)
      diagnostics.note(program.resolve(note.position), note.message);
  }
}

std::vector<Report> generateKernel(mlir::ModuleOp module, const Program &program,
                                   const Specialization &specialization) {
  const ast::Declaration *kernel = program.findEntry(specialization.entry);
  if (!kernel)
    return {{{},
             "there is no kernel " + quoted(specialization.entry) +
                 suggestion(specialization.entry, program.visibleNames(0))}};
  if (kernel->kind != ast::Declaration::Kind::Kernel)
    return {{kernel->position, quoted(kernel->name) + " is a host, and has no code of its own"}};

  Terms terms;
  int64_t steps = 0;
  Emitter emitter(module, program.sources, kernel->position, specialization);
  Context context(program, terms, steps);
  context.specialization = &specialization;
  context.emitter = &emitter;
  try {
    FrameScope frame(context);
    context.attempt([&] {
      evaluateHeader(context, *kernel);
      executeBody(context, *kernel);
    });
  } catch (const Abandoned &) {
    return context.reports;
  }
  return context.reports;
}

} // namespace
} // namespace frontend

std::optional<ModuleSignature> describe(const Sources &sources, Diagnostics &diagnostics) {
  std::vector<frontend::Report> reports;
  frontend::Program program(sources, reports);
  ModuleSignature module;
  if (reports.empty())
    module = frontend::describe(program, reports);
  frontend::deliver(program, reports, diagnostics);
  if (llvm::any_of(reports, frontend::isError))
    return std::nullopt;
  return module;
}

mlir::OwningOpRef<mlir::ModuleOp> generate(mlir::MLIRContext &context, const Sources &sources,
                                           const Specialization &specialization,
                                           Diagnostics &diagnostics) {
  context.loadDialect<TileDialect>();
  mlir::OwningOpRef<mlir::ModuleOp> module =
      mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
  std::vector<frontend::Report> reports;
  frontend::Program program(sources, reports);
  if (reports.empty())
    reports = frontend::generateKernel(*module, program, specialization);
  frontend::deliver(program, reports, diagnostics);
  if (!reports.empty())
    return nullptr;

  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    diagnostics.error(diagnostic.getLocation(), "internal error: " + diagnostic.str());
  });
  if (mlir::failed(mlir::verify(*module)))
    return nullptr;
  return module;
}

} // namespace tile
