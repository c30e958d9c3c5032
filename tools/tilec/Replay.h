// Times work as a server runs it: from a CUDA graph, with whatever the last run left in the L2.
#pragma once

#include "runtime/cuda/Driver.h"

#include <functional>

namespace tile::cli {

/// Captures what `enqueue` puts on the stream that it is given, and gives the mean of `runs`
/// replays that follow one another. A context must be current.
double replayMicroseconds(const std::function<void(CUstream)> &enqueue, int runs);

} // namespace tile::cli
