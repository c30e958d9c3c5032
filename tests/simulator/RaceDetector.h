#pragma once

#include "tests/simulator/Clock.h"

#include <optional>
#include <unordered_map>

namespace tile::sim {

/// What performs an access. Wgmma and the bulk copies work in the async proxy.
enum class Agent : uint8_t { Thread, Copy, AsyncStore, BulkLoad, BulkStore, Wgmma };

struct Access {
  Stamp stamp;
  uint32_t pc = 0;
  /// The issuing thread: its warp's index in the cluster times 32, plus its lane.
  uint16_t thread = 0;
  Agent agent = Agent::Thread;
  bool writes : 1 = false;
  /// Atomic, volatile or with a memory order. Two strong accesses never race.
  bool strong : 1 = false;
  /// Through the read-only cache, which sees no write of this launch, ordered or not.
  bool nonCoherent : 1 = false;
};

/// What the issuer of an access is known to come after.
struct Knowledge {
  const Times *seen;
  /// The issuer, whose own earlier accesses are ordered by the program.
  Stamp self;
  /// For an access in the async proxy, the earlier ones that a proxy fence has ordered.
  const Times *fenced = nullptr;
};

struct Conflict {
  enum Kind { Unordered, Unfenced, Stale };
  Kind kind;
  Access earlier;
  /// From the start of the later access.
  size_t offset;
};

/// Remembers, for each 16 bytes of memory, the accesses that a later one could race with.
class RaceDetector {
public:
  /// Checks an access against the earlier ones and records it. `written` is the data that a write
  /// is about to store, if it may race with writes of the same data.
  std::optional<Conflict> access(const uint8_t *memory, size_t size, const Access &access,
                                 const Knowledge &knowledge, const void *written = nullptr);
  void clear();

private:
  static constexpr unsigned granuleBytes = 16, pageGranules = 128;

  struct Record {
    Access access;
    uint32_t next;
    uint16_t bytes;
  };
  struct Visit;
  struct CachedPage {
    uintptr_t page = 0;
    uint32_t first = 0;
  };

  uint32_t &head(uintptr_t granule);
  std::optional<Conflict> check(uint32_t first, const Visit &visit) const;
  bool repeatsUnorderedWrite(uint32_t first, const Visit &visit) const;
  void record(uint32_t &first, const Visit &visit, bool replacesAll);

  std::unordered_map<uintptr_t, uint32_t> pages;
  std::array<CachedPage, 256> cache;
  /// Indices into `records`, where zero ends a list.
  std::vector<uint32_t> heads;
  std::vector<Record> records = {Record{}};
  uint32_t freeList = 0;
};

} // namespace tile::sim
