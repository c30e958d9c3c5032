#include "compiler/schedule/InFlight.h"

using namespace mlir;

namespace tile {

Operation *providerOf(Value matrix) {
  auto transpose = matrix.getDefiningOp<TransposeSharedOp>();
  return (transpose ? transpose.getSource() : matrix).getDefiningOp();
}

bool readsOnlyRings(MmaStartOp op) {
  return isa_and_present<RingTakeOp>(providerOf(op.getA())) &&
         isa_and_present<RingTakeOp>(providerOf(op.getB()));
}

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

SmallVector<RingReleaseOp> releasesAfter(MmaWaitOp wait) {
  SmallVector<RingReleaseOp> releases;
  for (Operation *op = wait->getNextNode(); isa_and_present<RingReleaseOp>(op);
       op = op->getNextNode())
    releases.push_back(cast<RingReleaseOp>(op));
  return releases;
}

void guardAgainstNoTrips(scf::ForOp loop, TileBuilder &builder) {
  builder.setInsertionPoint(loop);
  Value runs = builder.map(Fn::Lt, {loop.getLowerBound(), loop.getUpperBound()});
  auto guard = scf::IfOp::create(builder, loop.getResultTypes(), runs, /*withElseRegion=*/true);
  loop.replaceAllUsesWith(guard);
  builder.setInsertionPointToStart(guard.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
  loop->moveBefore(guard.thenBlock(), guard.thenBlock()->end());
  builder.setInsertionPointAfter(loop);
}

} // namespace tile
