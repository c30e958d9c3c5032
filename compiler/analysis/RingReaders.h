// Who reads the slots of a ring.
#pragma once

#include "dialect/Ops.h"

namespace tile {

/// Whether no product reads the ring. It then only saves threads the wait for a load.
bool onlyPrefetches(RingOp ring);

/// Whether threads load from the ring's slots, where `wgmma` would read them by itself.
bool isReadByThreads(RingOp ring);

} // namespace tile
