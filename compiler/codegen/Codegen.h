// From a scheduled kernel with layouts to the LLVM IR of its threads.
#pragma once

#include "dialect/Ops.h"
#include "protocol/Artifact.h"

#include "llvm/IR/Module.h"

namespace tile {

/// Adds the kernel's function to `module`, and gives its launch plan, without the code.
Artifact emitKernel(KernelOp kernel, llvm::Module &module);

} // namespace tile
