// Runs rewrite rules on a kernel until none applies.
#pragma once

#include "dialect/Builder.h"

#include "mlir/IR/PatternMatch.h"

namespace tile {

/// Applies `patterns` together with those of the `simplify` pass, then shares equal values and
/// removes unused ones.
void rewriteAndSimplify(KernelOp kernel, mlir::RewritePatternSet &&patterns);

/// Whether it is the result of `mma`, perhaps masked with -inf. A huge finite mask will not do: the
/// rounding error of its scaling would be left in an exponent.
bool isMaskedProduct(mlir::Value value);

/// What takes the place of `bound` in `below` if the coordinates along `axis` count from `start`.
mlir::Value shiftedBound(BelowOp below, mlir::Value bound, int64_t axis, mlir::Value start,
                         TileBuilder &builder);

} // namespace tile
