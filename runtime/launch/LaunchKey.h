// What decides which code and configuration a launch gets, as a few words in memory.
#pragma once

#include "runtime/binding/Interface.h"
#include "runtime/context/Context.h"

namespace tile::rt {

using LaunchKey = FixedVector<uint64_t, 2 * maxSlots>;

/// 1, 2, 3..4, 5..8 and so on are the buckets 1, 2, 3, 4. Zero has its own.
int bucketOf(int64_t extent);

/// All keys of one interface have one length. `device` tells the CUDA contexts apart.
void makeLaunchKey(const Interface &interface, Frame &frame, uint64_t device, LaunchKey &key);

struct Miss {
  Counter cause;
  std::string text;
};

/// Why the key of `frame` is not `earlier`.
Miss explainMiss(const Interface &interface, Frame &frame, uint64_t device,
                 std::span<const uint64_t> earlier);

} // namespace tile::rt
