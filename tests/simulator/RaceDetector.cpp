#include "tests/simulator/RaceDetector.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tile::sim {

/// The part of an access that falls in one granule.
struct RaceDetector::Visit {
  const Access &access;
  const Knowledge &knowledge;
  uint16_t bytes;

  Mask unorderedLanes(Stamp stamp) const {
    if (stamp.channel == knowledge.self.channel)
      stamp.lanes &= ~knowledge.self.lanes;
    return knowledge.seen->missing(stamp);
  }
};

static bool isPlainWrite(const Access &access) { return access.writes && !access.strong; }

static bool usesGenericProxy(Agent agent) { return agent <= Agent::AsyncStore; }

/// One record stands for several lanes; a report names one that is at fault.
static Conflict blame(Conflict::Kind kind, Access access, Mask lanes, uint16_t bytes) {
  if (access.agent == Agent::Thread || access.agent == Agent::Copy)
    access.thread = access.thread / warpSize * warpSize + firstLane(lanes);
  return {kind, access, size_t(std::countr_zero(bytes))};
}

void RaceDetector::clear() {
  pages.clear();
  cache.fill({});
  heads.clear();
  records.resize(1);
  freeList = 0;
}

uint32_t &RaceDetector::head(uintptr_t granule) {
  uintptr_t page = granule / pageGranules;
  CachedPage &cached = cache[page % cache.size()];
  if (cached.page != page) {
    auto [entry, isNew] = pages.try_emplace(page, heads.size());
    if (isNew)
      heads.resize(heads.size() + pageGranules);
    cached = {page, entry->second};
  }
  return heads[cached.first + granule % pageGranules];
}

std::optional<Conflict> RaceDetector::check(uint32_t first, const Visit &visit) const {
  const Access &access = visit.access;
  // Plain writes that share a byte stored the same value, so a reader needs only one of them.
  uint16_t visible = 0;
  for (bool reporting : {false, true}) {
    uint16_t doubtful = 0;
    for (uint32_t index = first; index; index = records[index].next) {
      const Access &earlier = records[index].access;
      uint16_t common = records[index].bytes & visit.bytes;
      if (!common || !(earlier.writes || access.writes) || (earlier.strong && access.strong))
        continue;
      if (access.nonCoherent)
        return blame(Conflict::Stale, earlier, earlier.stamp.lanes, common);
      Mask lanes = visit.unorderedLanes(earlier.stamp);
      Conflict::Kind kind = lanes ? Conflict::Unordered : Conflict::Unfenced;
      if (!lanes && visit.knowledge.fenced && usesGenericProxy(earlier.agent))
        lanes = visit.knowledge.fenced->missing(earlier.stamp);
      if (access.writes || earlier.strong) {
        if (lanes)
          return blame(kind, earlier, lanes, common);
      } else if (lanes != earlier.stamp.lanes) {
        visible |= common;
      } else if (reporting && common & ~visible) {
        return blame(kind, earlier, lanes, common & ~visible);
      } else {
        doubtful |= common;
      }
    }
    if (!(doubtful & ~visible))
      break;
  }
  return std::nullopt;
}

bool RaceDetector::repeatsUnorderedWrite(uint32_t first, const Visit &visit) const {
  uint16_t repeated = 0;
  for (uint32_t index = first; index; index = records[index].next) {
    const Record &earlier = records[index];
    if (earlier.bytes & visit.bytes && isPlainWrite(earlier.access) &&
        earlier.access.agent == visit.access.agent && visit.unorderedLanes(earlier.access.stamp))
      repeated |= earlier.bytes;
  }
  return !(visit.bytes & ~repeated);
}

void RaceDetector::record(uint32_t &first, const Visit &visit, bool replacesAll) {
  const Access &access = visit.access;
  bool merged = false;
  for (uint32_t *link = &first; *link;) {
    Record &earlier = records[*link];
    Stamp &stamp = earlier.access.stamp;
    if (replacesAll) {
      earlier.bytes &= ~visit.bytes;
    } else if (stamp.channel == access.stamp.channel && earlier.access.writes == access.writes &&
               earlier.access.strong == access.strong) {
      if (!merged && stamp.time == access.stamp.time && earlier.bytes == visit.bytes) {
        stamp.lanes |= access.stamp.lanes;
        merged = true;
      } else if (!(earlier.bytes & ~visit.bytes)) {
        stamp.lanes &= ~access.stamp.lanes;
      }
    }
    if (earlier.bytes && stamp.lanes) {
      link = &earlier.next;
    } else {
      uint32_t dead = std::exchange(*link, earlier.next);
      earlier.next = std::exchange(freeList, dead);
    }
  }
  if (merged)
    return;
  uint32_t index = freeList;
  if (index) {
    freeList = records[index].next;
  } else {
    index = records.size();
    records.emplace_back();
  }
  records[index] = {access, first, visit.bytes};
  first = index;
}

std::optional<Conflict> RaceDetector::access(const uint8_t *memory, size_t size,
                                             const Access &access, const Knowledge &knowledge,
                                             const void *written) {
  for (size_t done = 0; done < size;) {
    auto address = reinterpret_cast<uintptr_t>(memory + done);
    size_t skipped = address % granuleBytes;
    size_t count = std::min(size - done, granuleBytes - skipped);
    Visit visit = {access, knowledge, uint16_t(((1u << count) - 1) << skipped)};
    uint32_t &first = head(address / granuleBytes);
    std::optional<Conflict> conflict = first ? check(first, visit) : std::nullopt;
    if (conflict) {
      bool repeats =
          written && repeatsUnorderedWrite(first, visit) &&
          !std::memcmp(memory + done, static_cast<const uint8_t *>(written) + done, count);
      conflict->offset += done - skipped;
      if (!repeats)
        return conflict;
    }
    record(first, visit, isPlainWrite(access) && !conflict);
    done += count;
  }
  return std::nullopt;
}

} // namespace tile::sim
