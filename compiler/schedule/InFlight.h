// What products in flight read and wait for.
#pragma once

#include "dialect/Builder.h"

namespace tile {

/// The op that provides a matrix in shared memory, behind any transposition.
mlir::Operation *providerOf(mlir::Value matrix);

/// Whether both operands are slots of rings, which stay put until they are released.
bool readsOnlyRings(MmaStartOp op);

/// The releases of the slots that the awaited products were the last to read.
llvm::SmallVector<RingReleaseOp> releasesAfter(MmaWaitOp wait);

/// Moves the loop into a branch that runs only if it has trips, and gives its users the branch's
/// results. The builder is left behind the loop, for the caller to yield them.
void guardAgainstNoTrips(mlir::scf::ForOp loop, TileBuilder &builder);

} // namespace tile
