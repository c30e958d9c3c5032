// The unit of execution. The clusters of a grid run one after another; a launch without clusters
// has one block in each.
#pragma once

#include "tests/simulator/Barriers.h"
#include "tests/simulator/Module.h"
#include "tests/simulator/RaceDetector.h"

#include <deque>
#include <map>

namespace tile::sim {

Dim3 unflatten(uint64_t index, Dim3 shape);
std::string toString(Dim3 index);

struct Warpgroup {
  /// The warps that have reached the wgmma at `pc`. The last to come executes it for all.
  unsigned arrived = 0;
  uint32_t pc = 0;
  std::optional<Stamp> entry;
};

struct Block {
  Block(Cluster &cluster, unsigned rank);

  /// Notes an access to this block's shared memory, by another block or an asynchronous copy, that
  /// one of this block's threads must come after before the last of them exits.
  void mustOutlive(const Access &access);
  void threadsExited(Warp &warp, Mask lanes);

  Cluster &cluster;
  const unsigned rank;
  Dim3 id;
  std::deque<Warp> warps;
  /// Indexed by address, so it starts with the part that the system reserves.
  std::vector<uint8_t> shared;
  std::array<NamedBarrier, 16> barriers;
  std::map<uint32_t, Mbarrier> mbarriers;
  std::array<Warpgroup, 8> warpgroups;
  /// Registers for one lane of a warp that setmaxnreg has given back.
  unsigned freeRegisters = 0;
  uint64_t runningThreads;

private:
  std::map<std::pair<uint32_t, Mask>, Access> outlived;
  Clock atExit;
};

struct Cluster {
  /// Large buffers that each cluster takes over from the last.
  struct Storage {
    std::vector<uint64_t> registers;
    RaceDetector races;
  };

  Cluster(const Kernel &kernel, const Launch &launch, const GlobalMemory &memory, Dim3 id,
          Storage &storage);

  void run();

  uint32_t newChannels(unsigned count) { return (channelCount += count) - count; }
  /// A single clock entry, as a stamp without a time.
  Stamp newEntry();
  /// Names the thread and instruction of an access.
  std::string describe(const Access &access) const;

  const Kernel &kernel;
  const Launch &launch;
  const GlobalMemory &memory;
  const Dim3 id;
  const unsigned warpsPerBlock;
  RaceDetector &races;
  std::deque<Block> blocks;
  ClusterBarrier barrier;
  /// What release operations on memory have published. One clock serves all addresses.
  Clock releasedToMemory;
  /// In a dependent launch, the end of the grid before it.
  std::optional<Stamp> previousGrid;
  GlobalMemory::Allocation lastAllocation;

  uint64_t instructions = 0;
  /// The cost of matrix and bulk operations beyond their instruction.
  uint64_t extraCycles = 0;
  /// Counts the events that could end somebody's wait.
  uint64_t progress = 0;

private:
  [[noreturn]] void reportStall(const char *problem) const;

  uint32_t channelCount = 0;
  Stamp lastEntry;
};

} // namespace tile::sim
