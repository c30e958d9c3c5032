// Neighbours in a grid often stream the same operand. Two of them can run as a cluster in which
// each block fetches half of it for both, which takes that much work from the L2 cache.
#pragma once

#include "dialect/Builder.h"

namespace tile {

struct Pairing {
  /// Of the grid.
  size_t axis = 0;
  llvm::SmallVector<CopyInOp> copies;
};

/// Of the grid's last two axes, the one whose neighbours share the most, if they share anything.
std::optional<Pairing> findPairing(GridOp grid);

/// Gives this block's index along the axis, from the pair's. At an odd `extent`, the last pair's
/// second block repeats the work of the first, but touches no memory that the kernel writes.
mlir::Value applyPairing(const Pairing &pairing, GridOp grid, mlir::Value pair, mlir::Value extent,
                         TileBuilder &builder);

} // namespace tile
