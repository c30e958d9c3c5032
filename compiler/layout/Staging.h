// How elements move between threads: through shared memory, or by shuffles.
#pragma once

#include "dialect/Ops.h"

namespace tile {

/// A tile on its way between threads, laid out in row-major order.
struct Staging {
  Shape strides;
  int64_t elements = 0;
  /// A larger tile passes in several rounds.
  int64_t elementsPerRound = 0;
  /// No element leaves its warp, so with memory of its own the op needs no block-wide barrier.
  bool staysInWarp = false;
};

/// Of an op that moves elements between threads: a conversion, a reshape that is one, a concat, an
/// extract, or an access whose result one thread must hand to the others.
std::optional<Staging> stagingOf(mlir::Operation *op);

/// Whether it makes a left operand of an accumulator's bytes, which only trades them among four
/// neighbouring lanes and needs no memory.
bool joinsPairsInQuads(ConvertOp op);

/// An accumulator's layout after 2 or 4 neighbouring lanes have traded pairs, so that each holds a
/// run of that many. None if the pairs of a row do not come out even.
std::optional<Layout> withPairsTraded(const Layout &layout, int64_t lanes);
constexpr int64_t tradingLaneCounts[] = {4, 2};
/// If it is such a trade, or undoes one, the number of lanes, and otherwise 0.
int64_t tradingLanes(ConvertOp op);

/// If it only has a few lanes share what each of them holds, the bits in which their numbers
/// differ, and otherwise 0. That needs no memory either.
int64_t sharingLanes(ConvertOp op);

/// On the load of a tile that a branch or a loop depends on.
constexpr llvm::StringLiteral steersAttribute = "steers";

} // namespace tile
