#include "compiler/codegen/LineTable.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tile {

/// ptxas ends a string at a quote, even an escaped one.
static std::string pathOf(mlir::FileLineColLoc position) {
  std::string path = position.getFilename().str();
  llvm::replace(path, '"', '_');
  return path;
}

LineTable::LineTable(Function &function, mlir::Location location) : function(function) {
  auto position = location->findInstanceOf<mlir::FileLineColLoc>();
  unsigned line = position ? position.getLine() : 0;
  Module &module = *function.getParent();
  DIBuilder builder(module);
  DIFile *file = builder.createFile(position ? pathOf(position) : "unknown", "");
  builder.createCompileUnit(dwarf::DW_LANG_C, file, "tilec", /*isOptimized=*/true, "", 0, "",
                            DICompileUnit::DebugDirectivesOnly);
  function.setSubprogram(builder.createFunction(
      file, function.getName(), function.getName(), file, line,
      builder.createSubroutineType(builder.getOrCreateTypeArray({})), line, DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized));
  builder.finalize();
  module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

DebugLoc LineTable::find(mlir::Location location) {
  LLVMContext &context = function.getContext();
  auto position = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!position)
    return DILocation::get(context, 0, 0, function.getSubprogram());
  DIScope *&scope = files[position.getFilename().getValue()];
  if (!scope)
    scope = DILexicalBlockFile::get(context, function.getSubprogram(),
                                    DIFile::get(context, pathOf(position), ""), 0);
  return DILocation::get(context, position.getLine(), position.getColumn(), scope);
}

} // namespace tile
