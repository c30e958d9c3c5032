// What happens on a miss: finds the stored winner, else the default, else searches.
#pragma once

#include "runtime/launch/Kernel.h"

namespace tile::rt {

/// `frame` is bound, and `viable` are the combinations that meet its requirements.
Choice choose(Kernel &kernel, const Frame &frame, const Site &site,
              const std::vector<const Combination *> &viable);

/// Calls `attempt` on each combination until one throws neither TILE_ERROR_DOES_NOT_FIT nor
/// TILE_ERROR_SOURCE, and gives its index. Throws the first one's error if all do.
size_t firstThatBuilds(const Kernel &kernel, const std::vector<const Combination *> &viable,
                       const std::function<void(const Combination &)> &attempt);

/// Where the winner is stored for launches like this one on GPUs of one `model`.
Key tuningKey(const Kernel &kernel, const Frame &frame,
              const std::vector<const Combination *> &viable, const std::string &model);

} // namespace tile::rt
