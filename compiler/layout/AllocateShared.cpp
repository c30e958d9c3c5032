// Shared memory holds, in this order: scratch, the buffers of `tile.copy_out`, the slots of each
// ring, and the barriers. The rings get what is left, which decides their depth.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/RingReaders.h"
#include "compiler/layout/CopyOutBuffer.h"
#include "compiler/layout/LengthenRuns.h"
#include "compiler/layout/RingMemory.h"
#include "compiler/layout/Scratch.h"
#include "compiler/layout/Staging.h"
#include "compiler/target/Settings.h"

using namespace mlir;
using llvm::alignTo;

namespace tile {
namespace {

/// Scratch this small is not reused, which saves the barrier that reuse needs.
constexpr int64_t largestPrivate = 512;
constexpr int64_t privateBudget = 4096;
constexpr int64_t deepestByDefault = 8;

void setOffset(Operation *op, StringRef name, int64_t offset) {
  op->setAttr(name, Builder(op).getI64IntegerAttr(offset));
}

struct Interval {
  int64_t begin;
  int64_t end;

  bool overlaps(const Interval &other) const { return begin < other.end && other.begin < end; }
};

class ScratchAllocator {
public:
  /// Gives the bytes that scratch takes in all.
  int64_t run(KernelOp kernel) {
    SmallVector<std::pair<Operation *, int64_t>> requests;
    kernel.walk([&](Operation *op) {
      times.try_emplace(op, times.size());
      if (int64_t bytes = scratchBytes(op))
        requests.emplace_back(op, alignTo(bytes, vectorBytes));
    });
    int64_t privateBytes = 0;
    for (auto [op, bytes] : requests) {
      bool isPrivate = bytes <= largestPrivate && privateBytes + bytes <= privateBudget;
      privateBytes += isPrivate ? bytes : 0;
      if (isPrivate && loopDepth(op) == 0)
        op->setAttr(freshAttribute, UnitAttr::get(op->getContext()));
      // Without barriers, an op may run at any time of another role's or warp's.
      std::optional<Staging> staging = stagingOf(op);
      bool unordered = isPrivate || isInProducer(op) || (staging && staging->staysInWarp);
      place(op, bytes, unordered ? Interval{0, INT64_MAX} : lifetime(op));
    }
    for (auto [op, bytes] : requests)
      if (loopDepth(op) > 0 && isAlone(op, bytes) && meetsBarrierBetweenTrips(op))
        op->setAttr(freshAttribute, UnitAttr::get(op->getContext()));
    return top;
  }

private:
  bool isAlone(Operation *op, int64_t bytes) const {
    int64_t begin = op->getAttrOfType<IntegerAttr>(offsetAttribute).getInt();
    return llvm::count_if(placed, [&](const auto &entry) {
             return entry.first.overlaps({begin, begin + bytes});
           }) == 1;
  }

  /// Whether all threads meet at another op's barrier after their last read of this one's memory,
  /// and before it runs again.
  bool meetsBarrierBetweenTrips(Operation *op) {
    if (Settings(op).cluster() > 1)
      return false;
    // A later barrier may come while a product still reads the matrix.
    bool onlyBefore = isa<ToSharedOp>(op);
    return llvm::any_of(*op->getBlock(), [&](Operation &other) {
      std::optional<Staging> staging = stagingOf(&other);
      return &other != op && scratchBytes(&other) > 0 && !(staging && staging->staysInWarp) &&
             (!onlyBefore || other.isBeforeInBlock(op));
    });
  }

  Interval lifetime(Operation *op) {
    Interval time{times[op], times[op] + 1};
    SmallVector<Operation *> users;
    if (isa<ToSharedOp>(op))
      llvm::append_range(users, op->getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      auto product = dyn_cast<MmaStartOp>(user);
      if (isa<TransposeSharedOp>(user) || (product && product.isAsynchronous()))
        llvm::append_range(users, user->getUsers());
      // Ops are numbered after all that they hold, so this covers a loop that the use is in.
      time.end = std::max(time.end, times[op->getBlock()->findAncestorOpInBlock(*user)] + 1);
    }
    return time;
  }

  void place(Operation *op, int64_t bytes, Interval time) {
    int64_t alignment = isa<ToSharedOp>(op) ? swizzleAlignment : vectorBytes;
    Interval space{0, bytes};
    for (const auto &[otherSpace, otherTime] : placed)
      if (time.overlaps(otherTime) && space.overlaps(otherSpace)) {
        space.begin = alignTo(otherSpace.end, alignment);
        space.end = space.begin + bytes;
      }
    auto position = llvm::partition_point(
        placed, [&](const auto &entry) { return entry.first.begin < space.begin; });
    placed.insert(position, {space, time});
    setOffset(op, offsetAttribute, space.begin);
    top = std::max(top, space.end);
  }

  llvm::DenseMap<Operation *, int64_t> times;
  /// Space and time, in the order of where the space begins.
  std::vector<std::pair<Interval, Interval>> placed;
  int64_t top = 0;
};

int fillDepth(RingOp ring) {
  for (Operation *user : ring->getUsers())
    if (isa<RingFillOp>(user))
      return loopDepth(user);
  return 0;
}

/// What a kernel can do without, to leave its operands more stages.
struct Comforts {
  bool stagedStores;
  bool deepPrefetch;
};

/// The rings of the innermost loops share the `stages` knob. An outer ring that is filled again
/// gets a second slot if there is room for it, and any other has one.
class Planner {
public:
  Planner(KernelOp kernel, int64_t scratch)
      : settings(kernel), rings(kernel.getOps<RingOp>()), scratch(scratch) {
    kernel.walk([&](CopyOutOp op) { stores.push_back(op); });
    for (RingOp ring : rings)
      innermost = std::max(innermost, fillDepth(ring));
  }

  bool hasStages() const { return innermost > 0; }

  /// Gives up as little as leaves room for `stages`, or for as many as can be had.
  void economise(int64_t limit, int64_t stages) {
    std::pair<int64_t, Comforts> best{-1, {}};
    for (Comforts option : {Comforts{true, true}, {true, false}, {false, true}, {false, false}}) {
      comforts = option;
      if (int64_t fitting = mostStages(limit, stages); fitting > best.first)
        best = {fitting, option};
    }
    comforts = best.first > 0 ? best.second : Comforts{};
    if (comforts.stagedStores)
      return;
    ScalarFacts facts;
    for (CopyOutOp op : std::exchange(stores, {})) {
      remark(op) << "no TMA, because its buffers do not fit in shared memory";
      OpBuilder builder(op);
      lengthenRunsOf(
          StoreOp::create(builder, op.getLoc(), op.getSource(), op.getAxisIndices(), op.getValue()),
          facts);
      op.erase();
    }
  }

  int64_t fewestStages() const {
    int64_t stages = 1;
    for (RingOp ring : rings)
      stages = std::max<int64_t>(stages, streams(ring) ? ring.getMinDepth() : 1);
    return stages;
  }

  /// Sets the depths and offsets, and gives the bytes that the kernel then needs.
  int64_t layOut(int64_t stages, bool doubleOuter) {
    int64_t end = scratch;
    if (comforts.stagedStores && !stores.empty()) {
      end = alignTo(end, swizzleAlignment);
      for (CopyOutOp op : stores)
        setOffset(op, offsetAttribute, end);
      end += settings.warps() * 2 * copyOutBufferBytes;
    }
    for (RingOp ring : rings) {
      int64_t outer = doubleOuter && fillDepth(ring) > 0 ? 2 : 1;
      ring.setDepth(streams(ring) ? stages : std::max<int64_t>(outer, ring.getMinDepth()));
      end = alignTo(end, swizzleAlignment);
      setOffset(ring, offsetAttribute, end);
      end += *ring.getDepth() * slotBytes(ring);
    }
    for (RingOp ring : rings) {
      setOffset(ring, barriersAttribute, end);
      end += barrierCount(ring) * barrierBytes;
    }
    return end;
  }

  /// Zero if not even the fewest fit.
  int64_t mostStages(int64_t limit, int64_t atMost) {
    for (int64_t stages = atMost; stages >= fewestStages(); --stages)
      if (layOut(stages, false) <= limit)
        return stages;
    return 0;
  }

private:
  bool streams(RingOp ring) const {
    return hasStages() && fillDepth(ring) == innermost &&
           (comforts.deepPrefetch || !onlyPrefetches(ring));
  }

  Settings settings;
  SmallVector<RingOp> rings;
  SmallVector<CopyOutOp> stores;
  int64_t scratch;
  int innermost = 0;
  Comforts comforts{};
};

} // namespace

LogicalResult allocateShared(KernelOp kernel) {
  Settings settings(kernel);
  int64_t bytes = ScratchAllocator().run(kernel);
  if (settings.teams() > 1)
    settings.setTeamBytes(bytes);

  int64_t limit = settings.target().sharedBytes;
  Planner planner(kernel, bytes * settings.teams());
  planner.economise(limit, settings.knob("stages").value_or(2));
  int64_t fitting = planner.mostStages(limit, deepestByDefault);
  int64_t stages = 1;
  int64_t room = limit;
  if (planner.hasStages()) {
    // With half of the memory, two small blocks share a multiprocessor and hide each other's waits.
    int64_t half = limit / 2 - swizzleAlignment;
    int64_t halved = settings.threads() <= 256 ? planner.mostStages(half, deepestByDefault) : 0;
    int64_t whole = std::max(fitting, planner.fewestStages());
    stages = settings.decide("stages", halved >= 3 ? halved : whole,
                             {whole, halved >= 2 ? halved : whole});
    room = stages <= halved ? half : limit;
  }
  bytes = planner.layOut(stages, /*doubleOuter=*/true);
  if (bytes > room)
    bytes = planner.layOut(stages, /*doubleOuter=*/false);
  settings.setSharedBytes(bytes);
  if (bytes <= limit)
    return success();

  InFlightDiagnostic error = emitError(kernel.getLoc());
  error << "this configuration needs " << bytes << " bytes of shared memory, and "
        << StringRef(settings.target().name) << " has " << limit << "; ";
  if (fitting > 0)
    return error << "stages=" << planner.mostStages(limit, stages) << " would fit";
  if (planner.fewestStages() > 1 && planner.layOut(1, false) <= limit)
    return error << "stages=1 would fit";
  return error << "tiles of 1/" << llvm::PowerOf2Ceil(llvm::divideCeil(bytes, limit))
               << " the size would fit";
}

} // namespace tile
