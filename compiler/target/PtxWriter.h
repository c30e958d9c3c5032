// From LLVM IR to PTX text.
#pragma once

#include "compiler/target/Target.h"

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace tile {

class PtxWriter {
public:
  explicit PtxWriter(const Target &target);
  ~PtxWriter();

  std::unique_ptr<llvm::Module> newModule(llvm::LLVMContext &context) const;
  /// Links what the module uses of libdevice, and cleans up. ptxas does the real optimising.
  void optimise(llvm::Module &module) const;
  std::string write(llvm::Module &module) const;

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace tile
