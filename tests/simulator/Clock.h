// Happens-before, as vector clocks.
//
// A clock has one entry for each thing that acts on memory by itself, in channels of 32. A warp's
// threads are one channel; their cp.async copies are another, and their bulk stores two more; an
// mbarrier's phases and a warpgroup's wgmmas take one entry each. An access is stamped with its
// entry's time, and is ordered before a thread once that thread's clock has reached the stamp. So
// an asynchronous operation can move its data at issue: until somebody waits for it, no clock
// covers it, and touching its memory is a race like any other.
#pragma once

#include "tests/simulator/Lanes.h"

#include <array>
#include <memory>
#include <vector>

namespace tile::sim {

struct Stamp {
  uint32_t channel = 0;
  Mask lanes = 0;
  uint32_t time = 0;
};

class Times {
public:
  /// The lanes of the stamp that these times have not reached.
  Mask missing(const Stamp &stamp) const {
    size_t base = size_t(stamp.channel) * warpSize;
    if (base >= entries.size())
      return stamp.lanes;
    Mask result = 0;
    for (unsigned lane : Lanes{stamp.lanes})
      result |= Mask(entries[base + lane] < stamp.time) << lane;
    return result;
  }
  void add(const Stamp &stamp);
  void join(const Times &other);
  void meet(const Times &other);

private:
  std::vector<uint32_t> entries;
};

struct Clock {
  Times seen;
  /// What a fence.proxy.async has followed, and the async proxy can therefore read.
  Times fencedShared, fencedGlobal;

  void join(const Clock &other);
  void meet(const Clock &other);
};

/// The commit groups of one kind of asynchronous operation, for each lane of a warp.
class CommitGroups {
public:
  /// Closes a group of the operations stamped up to `time`.
  void commit(Mask lanes, uint32_t time) {
    for (unsigned lane : Lanes{lanes})
      ends[lane].push_back(time);
  }
  /// The time up to which operations are complete once only `pending` groups remain.
  uint32_t completeTime(unsigned lane, size_t pending) const {
    const std::vector<uint32_t> &list = ends[lane];
    return list.size() > pending ? list[list.size() - 1 - pending] : 0;
  }

private:
  std::array<std::vector<uint32_t>, warpSize> ends;
};

/// The clocks of one warp's threads. Lanes that know the same things share a clock, which leaves
/// out each lane's own accesses.
class WarpClocks {
public:
  explicit WarpClocks(uint32_t channel);

  const Clock &of(unsigned lane) const { return *byLane[lane]; }
  /// The stamp of what these lanes do next.
  Stamp now(Mask lanes) const { return {channel, lanes, time}; }

  /// Adds all that the lanes have done and seen to `target`.
  void release(Mask lanes, Clock &target);
  void acquire(Mask lanes, const Clock &source);
  void acquire(Mask lanes, const Stamp &stamp);
  /// Each lane learns, on these channels, that all but its last `pending` groups are complete.
  void awaitGroups(Mask lanes, const CommitGroups &committed, size_t pending,
                   std::initializer_list<uint32_t> channels);
  /// A cheaper acquire, for a source that these lanes have just released into.
  void adopt(Mask lanes, std::shared_ptr<const Clock> source);
  void fenceAsyncProxy(Mask lanes, bool shared, bool global);
  /// What every lane knows.
  Clock common() const;

private:
  struct Group {
    Mask lanes;
    std::shared_ptr<const Clock> clock;
  };
  template <typename Change>
  void update(Mask lanes, Change change);

  uint32_t channel;
  uint32_t time = 1;
  std::vector<Group> groups;
  std::array<const Clock *, warpSize> byLane;
};

} // namespace tile::sim
