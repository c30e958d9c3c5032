// Shared memory holds, in this order: scratch, the buffers of `tile.copy_out`, the slots of each
// ring, and the barriers. The rings get what is left, which decides their depth.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/RingMemory.h"
#include "compiler/layout/Scratch.h"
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
      // The producer's ops run at any time of the consumer's.
      place(op, bytes, isPrivate || isInProducer(op) ? Interval{0, INT64_MAX} : lifetime(op));
    }
    return top;
  }

private:
  Interval lifetime(Operation *op) {
    Interval time{times[op], times[op] + 1};
    SmallVector<Operation *> users;
    if (isa<ToSharedOp>(op))
      llvm::append_range(users, op->getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      if (isa<TransposeSharedOp>(user))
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

/// The rings of the innermost loops share the `stages` knob. An outer ring that is filled again
/// gets a second slot if there is room for it, and any other has one.
class RingSizer {
public:
  RingSizer(KernelOp kernel, int64_t taken) : rings(kernel.getOps<RingOp>()), taken(taken) {
    for (RingOp ring : rings)
      innermost = std::max(innermost, fillDepth(ring));
  }

  bool hasStages() const { return innermost > 0; }
  bool streams(RingOp ring) const { return hasStages() && fillDepth(ring) == innermost; }

  int64_t fewestStages() const {
    int64_t stages = 1;
    for (RingOp ring : rings)
      stages = std::max<int64_t>(stages, streams(ring) ? ring.getMinDepth() : 1);
    return stages;
  }

  /// Sets the depths and offsets, and gives the bytes that the kernel then needs.
  int64_t layOut(int64_t stages, bool doubleOuter) {
    int64_t end = taken;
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
  SmallVector<RingOp> rings;
  int64_t taken;
  int innermost = 0;
};

} // namespace

LogicalResult allocateShared(KernelOp kernel) {
  Settings settings(kernel);
  int64_t bytes = ScratchAllocator().run(kernel);
  if (settings.teams() > 1)
    settings.setNumber("team_bytes", bytes);
  bytes *= settings.teams();

  int64_t copyOutBegin = alignTo(bytes, swizzleAlignment);
  kernel.walk([&](CopyOutOp op) {
    setOffset(op, offsetAttribute, copyOutBegin);
    bytes = copyOutBegin + settings.warps() * 2 * copyOutBufferBytes;
  });

  int64_t limit = settings.target().sharedBytes;
  RingSizer sizer(kernel, bytes);
  int64_t fitting = sizer.mostStages(limit, deepestByDefault);
  int64_t stages = 1;
  if (sizer.hasStages()) {
    // With half of the memory, two small blocks share a multiprocessor.
    int64_t halved = settings.threads() <= 256 ? sizer.mostStages(limit / 2, deepestByDefault) : 0;
    int64_t preferred = std::max(fitting, sizer.fewestStages());
    stages = settings.decide("stages", preferred, {halved >= 2 ? halved : preferred});
  }
  bytes = sizer.layOut(stages, /*doubleOuter=*/true);
  if (bytes > limit)
    bytes = sizer.layOut(stages, /*doubleOuter=*/false);
  settings.setNumber("shared_bytes", bytes);
  if (bytes <= limit)
    return success();

  InFlightDiagnostic error = emitError(kernel.getLoc());
  error << "this configuration needs " << bytes << " bytes of shared memory, and "
        << StringRef(settings.target().name) << " has " << limit << "; ";
  if (fitting > 0)
    return error << "stages=" << sizer.mostStages(limit, stages) << " would fit";
  if (sizer.fewestStages() > 1 && sizer.layOut(1, false) <= limit)
    return error << "stages=1 would fit";
  return error << "tiles of 1/" << llvm::PowerOf2Ceil(llvm::divideCeil(bytes, limit))
               << " the size would fit";
}

} // namespace tile
