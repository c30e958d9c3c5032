// Removes the waits between products that only accumulate into one another, so that the tensor
// core always has the next one queued.
#include "compiler/Passes.h"
#include "compiler/schedule/InFlight.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// The asynchronous product, in the same block, whose accumulator is the value's only use.
MmaStartOp accumulatingUser(Value value) {
  if (!value.hasOneUse())
    return {};
  auto user = dyn_cast<MmaStartOp>(*value.user_begin());
  bool accumulates = user && user.isAsynchronous() && user.getAcc() == value &&
                     user->getBlock() == value.getParentBlock();
  return accumulates ? user : MmaStartOp();
}

void dropWait(MmaWaitOp wait) {
  wait.replaceAllUsesWith(wait.getValues());
  wait.erase();
}

/// `mma(c, d, mma(a, b))` waits once.
void joinChain(MmaWaitOp wait) {
  auto first = wait.getValues()[0].getDefiningOp<MmaStartOp>();
  MmaStartOp next = accumulatingUser(wait.getResult(0));
  if (!next || !readsOnlyRings(first))
    return;
  for (Operation *op = wait->getNextNode(); op != next; op = op->getNextNode())
    if (!isa<RingReleaseOp, RingTakeOp, TransposeSharedOp>(op) &&
        !(isMemoryEffectFree(op) && llvm::none_of(op->getResultTypes(), isTileType)))
      return;
  for (RingReleaseOp release : releasesAfter(wait))
    release->moveAfter(*next->user_begin());
  dropWait(wait);
}

/// The waits of a loop in which every product adds to a variable that nothing else reads.
SmallVector<MmaWaitOp> accumulationWaits(scf::ForOp loop) {
  SmallVector<MmaWaitOp> waits;
  int64_t products = 0;
  loop.walk([&](MmaStartOp) { ++products; });
  for (auto [variable, next] : llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    Value value = variable;
    int64_t chain = 0;
    for (MmaStartOp op; (op = accumulatingUser(value)) && readsOnlyRings(op); ++chain)
      value = op.getResult();
    auto wait = next.getDefiningOp<MmaWaitOp>();
    if (wait && next.hasOneUse() && wait.getValues()[0] == value) {
      waits.push_back(wait);
      products -= chain;
    }
  }
  return products == 0 ? waits : SmallVector<MmaWaitOp>();
}

/// Each trip waits for the products of the trip before, and releases their slots. The last trip's
/// are awaited on a path that a loop of no trips avoids: ptxas serialises every wgmma if an
/// accumulator in flight can merge with one that was set by other means.
void overlapTrips(scf::ForOp loop) {
  SmallVector<MmaWaitOp> waits = accumulationWaits(loop);
  if (waits.empty())
    return;
  SmallVector<Value> rings;
  SmallVector<unsigned> variables;
  for (MmaWaitOp wait : waits) {
    variables.push_back(wait->use_begin()->getOperandNumber());
    for (RingReleaseOp release : releasesAfter(wait)) {
      rings.push_back(release.getRing());
      ringOf(release.getRing()).setMinDepth(2);
      release.erase();
    }
    dropWait(wait);
  }
  TileBuilder builder(loop.getBody()->getTerminator());
  auto releaseAll = [&] {
    for (Value ring : rings)
      RingReleaseOp::create(builder, ring);
  };
  MmaWaitOp::create(builder, TypeRange(), llvm::range_size(loop.getOps<MmaStartOp>()),
                    ValueRange());
  auto later = scf::IfOp::create(
      builder, builder.map(Fn::Ne, {loop.getInductionVar(), loop.getLowerBound()}));
  builder.setInsertionPointToStart(later.thenBlock());
  releaseAll();

  guardAgainstNoTrips(loop, builder);
  SmallVector<Value> results(loop.getResults());
  auto inFlight = llvm::map_to_vector(variables, [&](unsigned index) { return results[index]; });
  auto last = MmaWaitOp::create(builder, ValueRange(inFlight).getTypes(), /*pending=*/0, inFlight);
  for (auto [index, ready] : llvm::zip(variables, last.getResults()))
    results[index] = ready;
  releaseAll();
  scf::YieldOp::create(builder, results);
  remark(loop) << "each trip's products overlap those of the next";
}

} // namespace

LogicalResult overlapMma(KernelOp kernel) {
  kernel.walk(joinChain);
  if (Settings(kernel).knob("stages") == 1)
    return success();
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (scf::ForOp loop : loops)
    overlapTrips(loop);
  return success();
}

} // namespace tile
