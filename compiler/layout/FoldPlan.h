// The steps of a reduction or scan, and what they pass through shared memory.
#pragma once

#include "dialect/Ops.h"

namespace tile {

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

/// 0 for any other op.
int64_t foldBytes(mlir::Operation *op);

} // namespace tile
