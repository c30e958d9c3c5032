// How the copy engine is to see the tensor of a copy.
#pragma once

#include "dialect/Ops.h"
#include "protocol/Artifact.h"

namespace tile {

/// For a `tile.copy_in` of a TMA ring, or a `tile.copy_out`. A box is one panel wide.
TensorMapPlan planTensorMap(AccessOp copy);

} // namespace tile
