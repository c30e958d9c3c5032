// The passes between the front end and code generation. Each is a function on one kernel.
#pragma once

#include "dialect/Ops.h"

namespace tile {

// X(function, name in tile-opt, summary), in the order that they run.
#define TILE_PASSES(X)                                                                             \
  X(simplify, "simplify", "Fold constants, sink broadcasts and remove what is unused")             \
  X(narrowMasks, "narrow-masks", "Turn comparisons of index tiles into tile.below")                \
  X(compareDraws, "compare-draws", "Compare a random word with a threshold, not its fraction")     \
  X(allowFusing, "allow-fusing", "Mark the multiplies that may fuse with their sums")              \
  X(foldScale, "fold-scale", "Move the scale of a product through max and into exp")               \
  X(guardMasks, "guard-masks", "Skip a mask where the whole tile passes it")                       \
  X(chunkRows, "chunk-rows", "Work through a row that no registers can hold in a loop")            \
  X(alignRows, "align-rows", "Start the tile of an odd row on a 16-byte boundary")                 \
  X(batchPoints, "batch-points", "Compute several small grid points as one")                       \
  X(splitIndices, "split-indices", "Show that neighbouring indices share their high bits")         \
  X(planWarps, "plan-warps", "Choose the warps of a block and the blocks of a cluster")            \
  X(stageOperands, "stage-operands", "Bring the operands of products into shared memory")          \
  X(shareRings, "share-rings", "Let a later loop use the rings of an earlier one")                 \
  X(deferSums, "defer-sums", "Join the threads' running sums after their loop")                    \
  X(flattenGrid, "flatten-grid", "Order the grid's points and deal them out to blocks")            \
  X(prefetchRows, "prefetch-rows", "Ask the L2 cache for what later blocks and trips will load")   \
  X(splitRoles, "split-roles", "Give the filling of rings to producer warps")                      \
  X(loadEarly, "load-early", "Do the small loads of a loop of products one trip early")            \
  X(overlapMma, "overlap-mma", "Keep products in flight while the next ones start")                \
  X(rotateLoops, "rotate-loops", "Delay a loop's last product, to run beside the next trip")       \
  X(assignLayouts, "assign-layouts", "Decide which thread holds each element")                     \
  X(widenLoads, "widen-loads", "Put an unaligned load together from aligned ones")                 \
  X(hoistLoads, "hoist-loads", "Start a block's loads together")                                   \
  X(stageStores, "stage-stores", "Store accumulators through the copy engine")                     \
  X(lengthenRuns, "lengthen-runs", "Have lanes trade pairs, to access accumulators in vectors")    \
  X(orderMemory, "order-memory", "Put barriers between accesses that may conflict")                \
  X(takeTurns, "take-turns", "Make warp groups use the tensor cores one after the other")          \
  X(allocateShared, "allocate-shared", "Lay out shared memory, and fix the depth of rings")

#define TILE_DECLARE_PASS(function, name, summary) mlir::LogicalResult function(KernelOp kernel);
TILE_PASSES(TILE_DECLARE_PASS)
#undef TILE_DECLARE_PASS

} // namespace tile
