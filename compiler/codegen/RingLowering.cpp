// Each slot of a ring has two barriers. "Full" completes when the producer's copies have landed,
// and "empty" when every consumer warp has released the slot. A barrier's phase flips each time
// that it completes, and a cursor remembers which phase it waits for.
#include "compiler/analysis/RingReaders.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/layout/RingMemory.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

class Ring {
public:
  Ring(Emitter &e, Value ring) : e(e), op(ringOf(ring)), depth(*op.getDepth()) {}

  Reg full(Reg slot) {
    int64_t first = op->getAttrOfType<IntegerAttr>(barriersAttribute).getInt();
    return e.add(e.add(e.sharedBase, first), e.times(slot, barrierBytes));
  }
  Reg empty(Reg slot) { return full(e.add(slot, depth)); }
  Reg edge() { return full(e.i32(2 * depth)); }

  void defineMembers(ValueRange members, Reg slot) {
    Reg base = e.add(e.sharedOf(op), e.times(slot, slotBytes(op)));
    for (auto [index, member] : llvm::enumerate(members))
      e.define(member, {e.add(base, memberOffset(op, index))});
  }

  /// Gives the cursor's slot and phase, and moves it on.
  std::pair<Reg, Reg> advance(const Cursor &cursor) {
    Reg slot = e.CreateLoad(e.getInt32Ty(), cursor.slot);
    Reg phase = e.CreateLoad(e.getInt32Ty(), cursor.phase);
    Reg wraps = e.CreateICmpEQ(slot, e.i32(depth - 1));
    e.CreateStore(e.choose(wraps, e.i32(0), e.add(slot, 1)), cursor.slot);
    e.CreateStore(e.choose(wraps, e.CreateXor(phase, 1), phase), cursor.phase);
    return {slot, phase};
  }

private:
  Emitter &e;
  RingOp op;
  int64_t depth;
};

/// Each lane answers for its own reads. compute-sanitizer follows no order through another lane.
int64_t releasesOfWarp(RingOp ring) {
  return (isReadByThreads(ring) ? warpSize : 1) * (ring.getMulticast() ? 2 : 1);
}

Reg variable(Emitter &e, int64_t initial) {
  Reg address = e.newVariable(e.getInt32Ty());
  e.CreateStore(e.i32(initial), address);
  return address;
}

void arrive(Emitter &e, Reg barrier, Reg guard) {
  e.ptx("mbarrier.arrive.shared.b64 _, [$0];", barrier, guard);
}

} // namespace

void setUpRings(Emitter &e, KernelOp kernel) {
  auto rings = llvm::to_vector(kernel.getOps<RingOp>());
  if (rings.empty())
    return;
  // A new barrier counts as having completed phase 1, so the producer finds every slot empty.
  for (RingOp op : rings)
    e.cursors[op] = {{variable(e, 0), variable(e, 1)},
                     {variable(e, 0), variable(e, 0)},
                     {variable(e, 0), variable(e, 0)},
                     variable(e, 0)};
  e.when(e.isFirstThread(), [&] {
    auto initialise = [&](Reg barrier, int64_t arrivals) {
      e.ptx(formatv("mbarrier.init.shared.b64 [$0], {0};", arrivals), barrier);
    };
    for (RingOp op : rings) {
      Ring ring(e, op);
      for (int64_t slot = 0; slot < *op.getDepth(); ++slot) {
        initialise(ring.full(e.i32(slot)), (op.getTma() ? 1 : warpsPerGroup) * warpSize);
        initialise(ring.empty(e.i32(slot)), e.settings.warps() * releasesOfWarp(op));
      }
      initialise(ring.edge(), 1);
    }
    if (e.target.tma) {
      e.ptx("fence.mbarrier_init.release.cluster;");
      e.fenceAsyncProxy();
    }
  });
  e.ptx("bar.sync 0;");
}

void waitForPhase(Emitter &e, Reg barrier, Reg phase) {
  // `try_wait` suspends the warp by itself. A bare spin would take issue slots from the others.
  const char *attempt = e.target.tma || e.target.clusters
                            ? "mbarrier.try_wait.parity.shared.b64 done, [$0], $1;"
                            : "mbarrier.test_wait.parity.shared.b64 done, [$0], $1;\n"
                              "@!done nanosleep.u32 32;";
  e.ptx(Twine("{\n.reg .pred done;\nwait:\n") + attempt + "\n@!done bra wait;\n}",
        {barrier, phase});
}

void lower(Emitter &e, RingFillOp op) {
  Ring ring(e, op.getRing());
  RingCursors cursors = e.cursors[op.getRing()];
  bool byEngine = ringOf(op.getRing()).getTma();
  // A warp that takes no part in filling must not wait either: it could miss a whole phase.
  e.when(byEngine ? e.CreateIsNull(e.role.warp) : e.getTrue(), [&] {
    auto [slot, phase] = ring.advance(cursors.fill);
    waitForPhase(e, ring.empty(slot), phase);
    ring.defineMembers(op.getBody()->getArguments(), slot);
    Reg full = ring.full(slot);
    Reg lanesWrote = e.getInt1(!byEngine);
    for (CopyInOp copy : op.getOps<CopyInOp>()) {
      e.locate(copy.getLoc());
      if (byEngine)
        lanesWrote =
            e.CreateOr(copyByEngine(e, copy, full, ring.edge(), cursors.edgePhase), lanesWrote);
      else
        copyByThreads(e, copy);
    }
    if (!byEngine)
      e.ptx("cp.async.mbarrier.arrive.shared.b64 [$0];", full);
    // Each lane answers for its own writes. Without any, one arrives for all.
    arrive(e, full, lanesWrote);
    if (byEngine)
      e.ptx(formatv("mbarrier.arrive.shared.b64 _, [$0], {0};", warpSize), full,
            e.both(e.CreateNot(lanesWrote), e.elect()));
  });
}

void lower(Emitter &e, RingTakeOp op) {
  Ring ring(e, op.getRing());
  auto [slot, phase] = ring.advance(e.cursors[op.getRing()].take);
  waitForPhase(e, ring.full(slot), phase);
  // The producer cannot fence copies that are still on their way when it arrives.
  if (!ringOf(op.getRing()).getTma() && e.target.wgmma)
    e.fenceAsyncProxy();
  ring.defineMembers(op.getResults(), slot);
}

void lower(Emitter &e, RingReleaseOp op) {
  Ring ring(e, op.getRing());
  Reg empty = ring.empty(ring.advance(e.cursors[op.getRing()].release).first);
  bool everyLane = isReadByThreads(ringOf(op.getRing()));
  // An arrival does not wait for the thread's loads under way, and the copy engine can overtake
  // them.
  if (everyLane && ringOf(op.getRing()).getTma())
    e.fenceAsyncProxy();
  if (!everyLane)
    e.syncWarp();
  if (!ringOf(op.getRing()).getMulticast())
    return arrive(e, empty, everyLane ? nullptr : e.CreateIsNull(e.lane));
  // With the cluster's scope, the arrival would wait for all of the thread's accesses under way.
  auto arriveIn = [&](Reg rank, Reg guard) {
    e.ptx("mbarrier.arrive.shared::cluster.b64 _, [$0];", e.inBlock(empty, rank), guard);
  };
  if (!everyLane)
    return arriveIn(e.CreateAnd(e.lane, 1), e.less(e.lane, e.i32(2)));
  for (int rank : {0, 1})
    arriveIn(e.i32(rank), nullptr);
}

void drainRings(Emitter &e, KernelOp kernel) {
  for (RingOp op : kernel.getOps<RingOp>()) {
    if (!op.getMulticast())
      continue;
    Ring ring(e, op);
    e.when(e.CreateIsNull(e.role.warp), [&] {
      e.countUp(e.i32(0), e.i32(*op.getDepth()), 1, [&](Reg) {
        auto [slot, phase] = ring.advance(e.cursors[op].fill);
        waitForPhase(e, ring.empty(slot), phase);
      });
    });
  }
}

} // namespace tile
