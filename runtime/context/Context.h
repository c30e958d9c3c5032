// What the modules and kernels of one `tile_context` share.
#pragma once

#include "runtime/cache/Cache.h"
#include "runtime/compiler/Compiler.h"
#include "runtime/context/Settings.h"
#include "runtime/support/Concurrency.h"
#include "runtime/support/Log.h"

#include <array>
#include <atomic>

namespace tile::rt {

enum class Counter : uint8_t {
  Launches,
  Parses,
  Compiles,
  Searches,
  Trials,
  CacheHits,
  // A launch of a new kind, by how it differs from the nearest earlier one.
  MissFirst,
  MissDevice,
  MissType,
  MissConstant,
  MissLayout,
  MissShape,
};
/// These names are part of the C interface.
constexpr std::array counterNames{"launches",  "parses",        "compiles",    "searches",
                                  "trials",    "cache_hits",    "miss_first",  "miss_device",
                                  "miss_type", "miss_constant", "miss_layout", "miss_shape"};

class Context {
public:
  explicit Context(Settings settings);

  void count(Counter counter) {
    counters[static_cast<int>(counter)].fetch_add(1, std::memory_order_relaxed);
  }
  uint64_t counter(std::string_view name) const;

  const Settings settings;
  Log log;
  const std::unique_ptr<Compiler> compiler;
  Cache cache;
  /// Held, by its key, by the thread that makes an entry.
  KeyedMutex making;

private:
  /// On lines of their own, since every launch writes here.
  alignas(64) std::array<std::atomic<uint64_t>, counterNames.size()> counters{};
};

} // namespace tile::rt
