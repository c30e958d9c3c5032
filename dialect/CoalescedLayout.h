// The layout for a tile that only memory constrains.
#pragma once

#include "dialect/Layout.h"

namespace tile {

/// Neighbouring lanes hold neighbouring vectors of up to `vector` elements along the axis `inner`.
/// Warps and blocks go to the outer axes first, so that a row is folded within a warp if it can be.
Layout coalescedLayout(std::span<const int64_t> shape, int inner, int64_t vector, int64_t warps,
                       int64_t blocks);

} // namespace tile
