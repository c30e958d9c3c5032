// The shared memory that ops use in passing. Allocation and code generation both read these plans.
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

/// If it only has a few lanes share what each of them holds, the bits in which their numbers
/// differ, and otherwise 0. That needs no memory either.
int64_t sharingLanes(ConvertOp op);

/// The digit of the axis that a fold takes next. Order matters unless it is `commutative`; then the
/// cheapest goes first, since each leaves less to do for the others.
int nextFoldDigit(const Layout &layout, int axis, bool commutative);

/// The bytes through which the holders of a warp or block digit exchange one tile's values.
int64_t exchangeBytes(const Layout &layout, DType type);

/// An mbarrier in a fold's scratch memory, which counts the bytes that the cluster's blocks post.
struct Mailbox {
  int64_t offset;
  int64_t bytes;
};
/// Only a fold that runs once, on values of four bytes or more, has one.
std::optional<Mailbox> mailboxOf(mlir::Operation *op);

/// Each warp has two buffers for `tile.copy_out`.
constexpr int64_t copyOutRows = 16;
constexpr int64_t copyOutBufferBytes = copyOutRows * 128;
/// The type of one of them; null if the tile's rows are no whole number of panels.
SharedType copyOutBuffer(mlir::Type tile);

int64_t scratchBytes(mlir::Operation *op);

/// On the load of a tile that a branch or a loop depends on.
constexpr llvm::StringLiteral steersAttribute = "steers";
/// Where in shared memory allocation has put the op's bytes.
constexpr llvm::StringLiteral offsetAttribute = "offset";
/// No thread can still be reading the op's scratch memory when it starts.
constexpr llvm::StringLiteral freshAttribute = "fresh";

} // namespace tile
