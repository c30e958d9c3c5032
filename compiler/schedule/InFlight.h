// What rings and products in flight wait for.
#pragma once

#include "dialect/Builder.h"

namespace tile {

/// The ring whose slot the copy fills.
inline RingOp ringOf(CopyInOp copy) {
  return ringOf(copy->getParentOfType<RingFillOp>().getRing());
}

/// The op that provides a matrix in shared memory, behind any transposition.
mlir::Operation *providerOf(mlir::Value matrix);

/// Whether both operands are slots of rings, which stay put until they are released.
bool readsOnlyRings(MmaStartOp op);

/// Whether no product reads the ring. It then only saves threads the wait for a load.
bool onlyPrefetches(RingOp ring);

/// Whether threads load from the ring's slots, where `wgmma` would read them by itself.
bool isReadByThreads(RingOp ring);

/// The releases of the slots that the awaited products were the last to read.
llvm::SmallVector<RingReleaseOp> releasesAfter(MmaWaitOp wait);

/// Moves the loop into a branch that runs only if it has trips, and gives its users the branch's
/// results. The builder is left behind the loop, for the caller to yield them.
void guardAgainstNoTrips(mlir::scf::ForOp loop, TileBuilder &builder);

} // namespace tile
