// The shared memory through which the copy engine stores an accumulator.
#pragma once

#include "dialect/Ops.h"

namespace tile {

/// Each warp has two buffers for `tile.copy_out`.
constexpr int64_t copyOutRows = 16;
constexpr int64_t copyOutBufferBytes = copyOutRows * 128;
/// The type of one of them; null if the tile's rows are no whole number of panels.
SharedType copyOutBuffer(mlir::Type tile);

} // namespace tile
