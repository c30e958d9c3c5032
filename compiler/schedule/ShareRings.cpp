// A ring whose last slot has been released can carry the matrices of a later part of the kernel, so
// that two loops in a row need no more shared memory than one.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"

using namespace mlir;

namespace tile {
namespace {

/// A ring, and the statements of the grid's body from its fill to its release.
struct Use {
  RingOp ring;
  Operation *first = nullptr;
  Operation *last = nullptr;
  int depth = 0;
};

Use useOf(RingOp ring, Block &body) {
  Use use{ring};
  for (Operation *user : ring->getUsers()) {
    if (isa<RingFillOp>(user)) {
      use.first = body.findAncestorOpInBlock(*user);
      use.depth = loopDepth(user);
    } else if (isa<RingReleaseOp>(user)) {
      use.last = body.findAncestorOpInBlock(*user);
    }
  }
  return use;
}

/// Later passes may delay a release that follows a wait, but never past the end of a loop. The
/// release must come right after that loop, so `defer-sums`, which adds code there, runs later.
bool endsBefore(const Use &earlier, const Use &later) {
  Operation *end = earlier.last;
  while (isa<RingReleaseOp>(end))
    end = end->getPrevNode();
  return isLoop(end) && earlier.last->isBeforeInBlock(later.first);
}

} // namespace

LogicalResult shareRings(KernelOp kernel) {
  SmallVector<Use> kept;
  for (RingOp ring : llvm::make_early_inc_range(kernel.getOps<RingOp>())) {
    Use use = useOf(ring, *gridOf(kernel).getBody());
    auto *host = llvm::find_if(kept, [&](Use &other) {
      return other.ring.getMembers() == ring.getMembers() && other.ring.getTma() == ring.getTma() &&
             other.depth == use.depth && endsBefore(other, use);
    });
    if (host == kept.end()) {
      kept.push_back(use);
      continue;
    }
    host->last = use.last;
    ring.replaceAllUsesWith(host->ring.getResult());
    ring.erase();
  }
  return success();
}

} // namespace tile
