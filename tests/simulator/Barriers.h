// The state of the three kinds of barrier.
#pragma once

#include "tests/simulator/Warp.h"

namespace tile::sim {

/// One of a block's 16 barriers. It counts whole warps.
class NamedBarrier {
public:
  /// Gets the number of arrived threads, and of those whose predicate held.
  using Reduction = std::function<uint64_t(unsigned threads, unsigned votes)>;
  struct Arrival {
    Warp *warp;
    Mask lanes;
    bool waits;
    Mask votes = 0;
    Reduction reduce = nullptr;
    Reg result = 0;
  };

  /// `threads` is zero for all of the block's running threads.
  void arrive(Arrival arrival, unsigned threads);
  /// Also to be called when threads exit, which can complete it.
  void completeIfFull(Block &block);

private:
  std::vector<Arrival> arrivals;
  unsigned expectedThreads = 0, arrivedWarps = 0;
  /// For each warp, the lanes that have come ahead of the rest.
  std::array<Mask, 32> earlyLanes = {};
  Clock clock;
};

class Mbarrier {
public:
  /// Stands in the barrier's eight bytes, so that overwriting them is noticed.
  static constexpr uint64_t marker = 0xFFFF'BA22'FFFF'BA22;
  static constexpr int64_t countLimit = (1 << 20) - 1;

  Mbarrier(uint32_t count, Stamp entry, Stamp initialized)
      : initialized(initialized), expected(count), pending(count), entry(entry) {}

  /// Each of these faults at the lane if a count leaves its range.
  void arrive(Warp &warp, unsigned lane, uint32_t count, bool drops = false);
  /// Positive for bytes that are expected, negative for bytes that have landed.
  void addTransactions(Warp &warp, unsigned lane, int64_t bytes);

  /// The number of completed phases.
  uint32_t phase() const { return completed; }
  /// The stamp of what ends with the current phase.
  Stamp currentPhase() const { return {entry.channel, entry.lanes, completed + 1}; }
  std::string describe() const;

  /// What has been released into it, and the part of that from completed phases.
  Clock gathered, published;
  Stamp initialized;

private:
  void completeIfDone(Cluster &cluster);

  uint32_t expected, pending;
  int64_t transactions = 0;
  uint32_t completed = 0;
  Stamp entry;
};

struct ClusterBarrier {
  uint32_t phase = 0;
  /// Running threads that have not arrived in this phase.
  uint64_t pending = 0;
  uint64_t runningThreads = 0;
  Clock gathered, published;

  void countDown(unsigned threads);
};

} // namespace tile::sim
