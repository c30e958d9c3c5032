// Feeds any text to the front end. Besides a crash or a hang, it is a fault when a kernel that
// `describe` passed gives invalid IR, or needs a dimension that was not marked as compiled in.
#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/check/Describe.h"
#include "compiler/frontend/check/Names.h"
#include "compiler/frontend/syntax/References.h"

#include <random>

using namespace tile;

namespace {

Specialization specialize(const Entry &entry, std::minstd_rand &random) {
  Specialization result{.entry = entry.name};
  for (const TypeVariable &variable : entry.types)
    result.types[variable.name] = variable.allowed.empty()
                                      ? static_cast<DType>(random() % dtypeCount)
                                      : variable.allowed[random() % variable.allowed.size()];
  for (const Dimension &dimension : entry.dimensions)
    if (dimension.compiledIn)
      result.constants[dimension.name] = Scalar::fromInt(DType::I64, 1 << random() % 4);
  for (const Tunable &tunable : entry.tunables)
    result.constants[tunable.name] = tunable.values[random() % tunable.values.size()];
  for (const Parameter &parameter : entry.parameters) {
    if (parameter.optional && random() % 2 == 0)
      result.absent.push_back(parameter.name);
    else if (parameter.kind == Parameter::Kind::Constant)
      result.constants[parameter.name] = Scalar::fromInt(DType::I64, random() % 3);
  }
  return result;
}

/// The language server evaluates what is left of a text with syntax errors.
void checkAsAnEditorDoes(const Sources &sources) {
  std::vector<frontend::Report> reports;
  frontend::Program program(sources, reports);
  frontend::findName(program, {});
  if (!reports.empty())
    frontend::describe(program, reports);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Sources sources = {{"fuzz.tile", std::string(data, data + size)}, {"other", "const OTHER = 2"}};
  for (const Reference &reference : findReferences(sources[0].text))
    sources[0].references[reference.path] = reference.path.size() % 2;

  checkAsAnEditorDoes(sources);
  Diagnostics checked(sources);
  std::optional<ModuleSignature> module = describe(sources, checked);
  if (module.has_value() == checked.hasErrors())
    llvm::report_fatal_error("the result and the diagnostics disagree");
  if (!module)
    return 0;

  std::minstd_rand random(size);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  for (const Entry &entry : module->entries) {
    if (entry.kind != Entry::Kind::Kernel)
      continue;
    Diagnostics generated(sources);
    bool failed = !generate(context, sources, specialize(entry, random), generated);
    std::string text = generated.text();
    llvm::StringRef firstLine = llvm::StringRef(text).split('\n').first;
    if (failed != generated.hasErrors() || firstLine.contains("error: internal error") ||
        firstLine.ends_with("as with -D"))
      llvm::report_fatal_error(llvm::StringRef(text));
  }
  return 0;
}
