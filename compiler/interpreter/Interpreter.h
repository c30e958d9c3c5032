// Runs a kernel on the CPU. What it computes is what the language means.
#pragma once

#include "compiler/frontend/Diagnostics.h"
#include "dialect/Ops.h"

namespace tile {

/// Takes a kernel as the front end generates it. `print` goes to standard output. A failed `assert`
/// ends the run, as does a conflict between blocks under `Specialization::check`.
mlir::LogicalResult interpret(KernelOp kernel, const InterpretRequest &request,
                              Diagnostics &diagnostics);

} // namespace tile
