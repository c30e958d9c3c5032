#pragma once

#include "tests/simulator/Clock.h"
#include "tests/simulator/Error.h"
#include "tests/simulator/Program.h"

#include <optional>

namespace tile::sim {

struct Block;
struct Cluster;

/// One kind of asynchronous operation that a thread commits in groups.
struct AsyncQueue {
  uint32_t channel;
  uint32_t time = 1;
  CommitGroups groups;

  Stamp now(Mask lanes) const { return {channel, lanes, time}; }
};

/// A warp's view of its warpgroup's wgmmas, which are numbered from 1.
struct WgmmaState {
  struct Use {
    uint32_t number = 0;
    uint32_t pc = 0;
    bool accumulates = false;
  };
  uint32_t issued = 0, complete = 0;
  bool fenced = false;
  std::vector<uint32_t> groupEnds;
  /// The last wgmma to use each register.
  std::vector<Use> uses;
};

/// Every lane has its own program counter. The lanes with the lowest one run together, and lanes
/// that reach a collective instruction early are parked there until the others come.
class Warp {
public:
  /// `registers` has room for the program's slots, and outlives the warp.
  Warp(Block &block, unsigned index, uint64_t *registers);

  uint64_t *operator[](Reg reg) { return registers + size_t(reg) * warpSize; }
  /// The lanes of `mask` for which the predicate holds.
  Mask test(Predicate predicate, Mask mask);
  /// The value of an operand that must be the same in all of the lanes.
  uint64_t uniform(Reg reg, Mask mask, unsigned bits, const char *what);

  /// Runs until every lane waits or has exited. Returns false if it was stopped before that, to
  /// let other warps run.
  bool run();

  // What the current instruction can do to its lanes, instead of letting them go on to the next.
  void jump(Mask lanes, uint32_t target);
  /// They go on after the other warps and lanes have had a turn.
  void yield(Mask lanes);
  /// They execute this instruction again, later.
  void retry(Mask lanes);
  /// They go on after `wake`.
  void sleep(Mask lanes);
  void wake(Mask lanes) { sleeping &= ~lanes; }
  void exit(Mask lanes);

  /// Names a lane and an instruction, as in "block (0,0,0), thread (5,0,0), PTX line 7 (add.s32)".
  std::string describe(unsigned lane, uint32_t at) const;
  /// Where some of the lanes are stuck, for the report of a deadlock.
  std::pair<unsigned, uint32_t> waitingAt() const { return lastWait; }

  template <typename... Parts>
  [[noreturn]] void fault(unsigned lane, const Parts &...parts) const {
    faultAt(lane, pc, concat(parts...));
  }
  [[noreturn]] void faultAt(unsigned lane, uint32_t at, const std::string &message) const;

  Block &block;
  Cluster &cluster;
  /// In the block.
  const unsigned index;
  /// The number of lane 0 among the cluster's threads, with each block padded to whole warps.
  const unsigned firstThread;
  uint32_t pc = 0;
  Mask live;
  std::vector<uint8_t> localMemory;
  /// The carry flag of each lane.
  Mask carry = 0;
  unsigned registerLimit;

  WarpClocks clocks;
  /// Whether it has executed a memory fence, which lets a relaxed arrival release.
  bool hasFenced = false;
  /// cp.async, and bulk stores. The latter use `channel` for reading, and the next for writing.
  std::optional<AsyncQueue> copies, bulkStores;
  WgmmaState wgmma;
  /// The lanes that have arrived at the cluster's barrier and not yet waited, and for which phase.
  Mask clusterArrived = 0;
  std::array<uint32_t, warpSize> clusterPhase = {};
  /// Explains the last unsuccessful wait.
  std::function<std::string()> waitNote;

private:
  void runTogether(Mask lanes, uint32_t stopAt);
  bool gather(const Instruction &instruction, Mask lanes, Mask executing);
  void checkInFlight(const Instruction &instruction, Mask executing);
  void leave(Mask lanes, uint32_t next);

  const Program &program;
  uint64_t *registers;
  std::array<uint32_t, warpSize> pcs = {};
  Mask sleeping = 0, parked = 0, yielded = 0;
  /// The lanes that the current instruction has sent somewhere else.
  Mask departed = 0;
  std::pair<unsigned, uint32_t> lastWait;
};

} // namespace tile::sim
