// Chooses how many threads share a grid point, from the sizes of its tiles.
#include "compiler/Passes.h"
#include "compiler/schedule/MmaPlan.h"

using namespace mlir;
using llvm::divideCeil;

namespace tile {
namespace {

constexpr int64_t maxWarps = maxThreadsPerBlock / warpSize;
/// Elements of one tile that a thread holds with ease.
constexpr int64_t comfortable = 64;
/// Registers that a thread needs beside them.
constexpr int64_t spare = 16;

struct Survey {
  SmallVector<MmaOp> products;
  int64_t largestTile = 1;
  int64_t largestFold = 0;
  int64_t largestSum = 0;
  /// Of the tiles whose elements change threads, which is slow between the blocks of a cluster.
  int64_t largestMoved = 0;
};

Survey survey(KernelOp kernel) {
  Survey result;
  kernel.walk([&](Operation *op) {
    int64_t elements = 1;
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      elements = std::max(elements, elementCount(shapeOf(value)));
    result.largestTile = std::max(result.largestTile, elements);
    auto reshape = dyn_cast<ReshapeOp>(op);
    if (auto mma = dyn_cast<MmaOp>(op)) {
      result.products.push_back(mma);
      result.largestSum = std::max(result.largestSum, elementCount(shapeOf(mma.getType())));
    }
    if (isa<ReduceOp, ScanOp>(op))
      result.largestFold = std::max(result.largestFold, elements);
    else if (isa<ExtractOp, ConcatOp, PermuteOp>(op) || (reshape && !keepsAxes(reshape)))
      result.largestMoved = std::max(result.largestMoved, elements);
  });
  return result;
}

int64_t warpsForProduct(MmaOp op) {
  int64_t rows = shapeOf(op.getType())[0];
  int64_t elements = elementCount(shapeOf(op.getType()));
  if (!suitsWgmma(op))
    return elements >= 128 * 128                                             ? 8
           : std::max(elements, elementCount(shapeOf(op.getB()))) >= 32 * 32 ? 4
                                                                             : 1;
  if (rows % 192 == 0 && rows % 128 != 0)
    return 3 * warpsPerGroup;
  return rows > 64 || elements > 64 * 256 ? 2 * warpsPerGroup : warpsPerGroup;
}

void planProducts(Settings &settings, const Survey &found) {
  int64_t warps = 1;
  for (MmaOp op : found.products)
    warps = std::max(warps, warpsForProduct(op));
  while (warps < 8 && found.largestTile > warps * warpSize * 4 * comfortable)
    warps *= 2;
  // Fewer warps are worth a trial only while their accumulators fit their registers.
  bool canHalve = warps % 2 == 0 && warps != 12 && found.largestSum <= warps / 2 * warpSize * 128;
  settings.decide("warps", warps, {warps <= 4 ? 2 * warps : warps, canHalve ? warps / 2 : warps});
}

/// A block that folds wants few threads with much to do each; one that streams wants the opposite.
/// A row too long for that goes to a cluster before it goes to a larger block, because several
/// small blocks on a multiprocessor overlap each other's loads, arithmetic and stores. For the same
/// reason, a full cluster doubles each thread's share before it takes more threads.
void planRows(Settings &settings, const Survey &found) {
  int64_t elements = found.largestTile;
  int64_t each = found.largestFold == elements ? 32 : 8;
  int64_t warps = std::min<int64_t>(llvm::PowerOf2Ceil(divideCeil(elements, warpSize * each)), 8);
  bool mayCluster = settings.target().clusters && found.largestMoved < elements / 16;
  int64_t blocks = llvm::PowerOf2Ceil(
      divideCeil(elements, settings.knob("warps").value_or(warps) * warpSize * comfortable));
  blocks = std::min(blocks, mayCluster ? portableClusterSize : 1);
  blocks = settings.decide(
      "cluster", blocks,
      {std::max<int64_t>(blocks / 2, 1), mayCluster && elements >= 8192 ? blocks * 2 : blocks});

  auto heldWith = [&](int64_t warps) -> int64_t {
    return divideCeil(elements, warps * warpSize * blocks);
  };
  int64_t most = blocks >= portableClusterSize ? 2 * comfortable : comfortable;
  warps = divideCeil(warps, divideCeil(blocks, portableClusterSize));
  while (warps < maxWarps && heldWith(warps) > most)
    warps *= 2;
  int64_t more = elements > warps * warpSize * 8 ? std::min(warps * 2, maxWarps) : warps;
  int64_t fewer = warps > 1 && heldWith(warps / 2) <= comfortable ? warps / 2 : warps;
  warps = settings.decide("warps", warps, {more, fewer});

  // Left to itself, ptxas spends registers freely, and another block might have used them.
  int64_t held = heldWith(warps);
  auto blocksWith = [&](int64_t registers) {
    return registersPerBlock / (warps * warpSize * registers);
  };
  if (held > comfortable / 4 && held <= most)
    settings.decide("resident", 0,
                    {blocksWith(std::max(held, comfortable) + spare),
                     blocksWith(std::max(held + spare, comfortable))});
}

} // namespace

LogicalResult planWarps(KernelOp kernel) {
  Settings settings(kernel);
  Survey found = survey(kernel);
  if (settings.cluster() > 1 && !settings.target().clusters)
    return emitError(kernel.getLoc()) << StringRef(settings.target().name) << " has no clusters";
  if (settings.cluster() > 1 && !found.products.empty())
    return emitError(kernel.getLoc(), "a kernel with `mma` does not run in clusters");
  if (found.products.empty())
    planRows(settings, found);
  else
    planProducts(settings, found);
  return success();
}

} // namespace tile
