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
