#include "compiler/analysis/RingReaders.h"

using namespace mlir;

namespace tile {

bool onlyPrefetches(RingOp ring) {
  return llvm::all_of(ring->getUsers(), [](Operation *user) {
    return llvm::all_of(user->getUsers(), llvm::IsaPred<FromSharedOp>);
  });
}

bool isReadByThreads(RingOp ring) {
  SmallVector<Operation *> users(ring->getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    auto product = dyn_cast<MmaStartOp>(user);
    if (isa<FromSharedOp>(user) || (product && product.getUnit() != MmaUnit::Wgmma))
      return true;
    if (isa<RingTakeOp, TransposeSharedOp>(user))
      llvm::append_range(users, user->getUsers());
  }
  return false;
}

} // namespace tile
