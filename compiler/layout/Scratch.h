// The shared memory that ops use in passing.
#pragma once

#include "dialect/Ops.h"

namespace tile {

int64_t scratchBytes(mlir::Operation *op);

/// Where in shared memory allocation has put the op's bytes.
constexpr llvm::StringLiteral offsetAttribute = "offset";
/// No thread can still be reading the op's scratch memory when it starts.
constexpr llvm::StringLiteral freshAttribute = "fresh";

} // namespace tile
