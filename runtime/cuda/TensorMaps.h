// Describes tensors to the copy engine. Each thread remembers the maps that it made last.
#pragma once

#include "protocol/Artifact.h"
#include "runtime/binding/Tensor.h"
#include "runtime/cuda/Driver.h"

namespace tile::rt {

/// `tensor` must be mappable, and a context current. The map is lent until the next call.
const CUtensorMap &tensorMapFor(const Tensor &tensor, const TensorMapPlan &plan);

} // namespace tile::rt
