// Which threads run what.
#include "compiler/codegen/Lowering.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

/// Barrier 0 is the whole block's.
constexpr int consumerBarrier = 1;
constexpr int producerBarrier = 2;
/// Each warp group has one from here on, at which it meets the group before it.
constexpr int firstTurnBarrier = 3;

/// One warp is enough to drive the copy engine. The others are needed once there are tiles.
bool needsAllWarps(Region &producer) {
  return producer
      .walk([](Operation *op) {
        auto fill = dyn_cast<RingFillOp>(op);
        bool needed = (fill && !ringOf(fill.getRing()).getTma()) ||
                      llvm::any_of(op->getResultTypes(), isTileType);
        return needed ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

Reg groupOf(Emitter &e) { return e.quotient(e.role.warp, warpsPerGroup); }

std::string meeting(const char *how) {
  return formatv("bar.{0} $0, {1};", how, 2 * warpsPerGroup * warpSize);
}

/// Arithmetic that takes turns must stay on its side of the barrier.
void meet(Emitter &e, const char *how, Reg group, bool atProduct) {
  Reg barrier = e.add(group, firstTurnBarrier);
  atProduct ? e.ptx(meeting(how), barrier) : e.apart(meeting(how), barrier);
}

/// The last group gives the first its first turn, and the first takes back the one that is left.
void lowerConsumer(Emitter &e, Region &consumer) {
  bool takesTurns = holds<TurnWaitOp>(consumer);
  auto isGroup = [&](int64_t group) {
    return takesTurns ? e.CreateICmpEQ(groupOf(e), e.i32(group)) : e.getFalse();
  };
  e.ptx(meeting("arrive"), e.i32(firstTurnBarrier), isGroup(e.role.warps / warpsPerGroup - 1));
  lowerBlock(e, consumer.front());
  e.ptx(meeting("sync"), e.i32(firstTurnBarrier), isGroup(0));
}

} // namespace

void lower(Emitter &e, RolesOp op) {
  int64_t warps = e.settings.warps();
  bool allWarps = needsAllWarps(op.getProducer());
  int64_t few = allWarps ? copyingRegisters : drivingRegisters;
  int64_t many = consumerRegisters(warps, warpsPerGroup, few);
  bool reallocate = e.target.wgmma && warps % warpsPerGroup == 0 &&
                    many > consumerRegisters(warps, warpsPerGroup, 0);
  Reg warp = e.role.warp;

  auto consumer = [&] {
    if (reallocate)
      e.ptx(formatv("setmaxnreg.inc.sync.aligned.u32 {0};", many));
    e.role = {warps, warp, consumerBarrier};
    lowerConsumer(e, op.getConsumer());
    return Regs();
  };
  auto producer = [&] {
    if (reallocate)
      e.ptx(formatv("setmaxnreg.dec.sync.aligned.u32 {0};", few));
    e.role = {warpsPerGroup, e.add(warp, -warps), producerBarrier};
    e.when(allWarps ? e.getTrue() : e.CreateIsNull(e.role.warp), [&] {
      lowerBlock(e, op.getProducer().front());
      drainRings(e, op.getParentOp());
    });
    if (allWarps)
      e.ptx("cp.async.wait_all;");
    return Regs();
  };
  // All else waits for the producer, so its code comes first, where the instruction cache has it.
  e.branch(e.less(e.i32(warps - 1), warp), producer, consumer);
}

void lower(Emitter &e, BlockIndexOp op) {
  auto read = [&](const char *name) {
    Reg blocks = e.purePtx(formatv("mov.u32 $0, %{0}.x;", name), e.getInt32Ty(), {});
    return e.times(e.quotient(blocks, e.settings.blocksPerCluster()), e.settings.teams());
  };
  e.define(op.getIndex(), {e.CreateZExt(e.add(read("ctaid"), e.team), e.getInt64Ty())});
  e.define(op.getCount(), {e.CreateZExt(read("nctaid"), e.getInt64Ty())});
}

void lower(Emitter &e, TurnWaitOp op) {
  meet(e, "sync", groupOf(e), isa<MmaStartOp>(op->getNextNode()));
}

void lower(Emitter &e, TurnPassOp op) {
  meet(e, "arrive", e.remainder(e.add(groupOf(e), 1), e.role.warps / warpsPerGroup),
       isa<MmaStartOp>(op->getPrevNode()));
}

void lower(Emitter &e, BarrierOp) { e.barrier(/*everyBlock=*/true); }

} // namespace tile
