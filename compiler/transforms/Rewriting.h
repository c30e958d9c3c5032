// Runs rewrite rules on a kernel until none applies.
#pragma once

#include "dialect/Builder.h"

#include "mlir/IR/PatternMatch.h"

namespace tile {

/// Applies `patterns` together with those of the `simplify` pass, then shares equal values and
/// removes unused ones.
void rewriteAndSimplify(KernelOp kernel, mlir::RewritePatternSet &&patterns);

/// Whether a reshape only adds or drops axes of extent 1.
bool keepsAxes(ReshapeOp reshape);

} // namespace tile
