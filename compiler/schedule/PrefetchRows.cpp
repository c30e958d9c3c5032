// A block that holds a row in registers has no loads under way while it computes, and few such
// blocks fit a multiprocessor. So it asks the L2 cache for what a later grid point, or the next
// trip of a loop, is going to load, and memory stays busy whatever the blocks are doing.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Lookahead.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tile {
namespace {

constexpr int64_t smallestPrefetched = 1024;
/// With less to load at a time, enough blocks are resident to hide each other's waits.
constexpr int64_t smallestByDefault = 16 * 1024;
/// In MiB. It takes memory a microsecond or two, and leaves most of the cache alone.
constexpr int64_t defaultDistance = 2;

int64_t bytesOf(LoadOp load) {
  return elementCount(shapeOf(load.getType())) * byteWidth(dtypeOf(load.getType()));
}

/// Of the innermost loop around the op, or else of the grid. Null in a `while`.
Value counterOf(Operation *op, BlockIndexOp block) {
  while (op && !isLoop(op))
    op = op->getParentOp();
  if (!op)
    return block.getIndex();
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop ? loop.getInductionVar() : Value();
}

struct Stream {
  SmallVector<LoadOp> loads;
  int64_t bytes = 0;
};

void prefetch(Value counter, const Stream &stream, int64_t distance) {
  TileBuilder builder(stream.loads.front());
  builder.setInsertionPointAfterValue(counter);
  scf::ForOp loop = scf::getForInductionVarOwner(counter);
  Value step = loop ? loop.getStep() : builder.index(llvm::divideCeil(distance, stream.bytes));
  Value end = loop ? loop.getUpperBound() : counter.getDefiningOp<BlockIndexOp>().getCount();
  Value later = builder.map(Fn::Add, {counter, step});
  auto guard = scf::IfOp::create(builder, builder.map(Fn::Lt, {later, end}));
  builder.setInsertionPointToStart(guard.thenBlock());
  Lookahead lookahead(counter);
  for (LoadOp load : stream.loads) {
    SmallVector<Value> operands = lookahead.operandsAt(load, later, builder);
    ValueRange indices = ValueRange(operands).slice(1, load.getIndices().size());
    ValueRange limits = ValueRange(operands).slice(1 + indices.size(), load.getLimits().size());
    PrefetchOp::create(builder, load.getLoc(), load.getSource(), indices, limits, load.getAlong(),
                       Value(), load.getType());
    remark(load) << "prefetched into the L2 cache";
  }
}

} // namespace

LogicalResult prefetchRows(KernelOp kernel) {
  auto blocks = kernel.getOps<BlockIndexOp>();
  if (blocks.empty() || !kernel.getOps<RingOp>().empty())
    return success();
  llvm::MapVector<Value, Stream> streams;
  int64_t largest = 0;
  kernel.walk([&](LoadOp load) {
    Value counter = counterOf(load, *blocks.begin());
    if (!counter || bytesOf(load) < smallestPrefetched || !hasOnlySpans(load) || load.getMask() ||
        contiguousAxis(load) < 0 || !Lookahead(counter).canPredict(load))
      return;
    streams[counter].loads.push_back(load);
    streams[counter].bytes += bytesOf(load);
    largest = std::max(largest, bytesOf(load));
  });
  if (streams.empty())
    return success();
  int64_t distance = Settings(kernel).decide(
      "prefetch", largest >= smallestByDefault ? defaultDistance : 0, {0, defaultDistance});
  if (distance > 0)
    for (const auto &[counter, stream] : streams)
      prefetch(counter, stream, distance << 20);
  return success();
}

} // namespace tile
