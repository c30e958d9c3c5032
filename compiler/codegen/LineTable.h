// Source lines for generated code, which profilers and sanitizers show. They change no instruction.
#pragma once

#include "mlir/IR/Location.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/Function.h"

namespace llvm {
class DIScope;
} // namespace llvm

namespace tile {

class LineTable {
public:
  LineTable(llvm::Function &function, mlir::Location location);

  llvm::DebugLoc find(mlir::Location location);

private:
  llvm::Function &function;
  llvm::StringMap<llvm::DIScope *> files;
};

} // namespace tile
