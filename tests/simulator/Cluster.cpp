#include "tests/simulator/Cluster.h"

#include <algorithm>
#include <set>

namespace tile::sim {

Dim3 unflatten(uint64_t index, Dim3 shape) {
  return {uint32_t(index % shape.x), uint32_t(index / shape.x % shape.y),
          uint32_t(index / shape.x / shape.y)};
}

std::string toString(Dim3 index) { return concat("(", index.x, ",", index.y, ",", index.z, ")"); }

Block::Block(Cluster &cluster, unsigned rank)
    : cluster(cluster), rank(rank),
      shared(cluster.kernel.program->dynamicSharedStart + cluster.launch.dynamicSharedBytes,
             poisonByte),
      runningThreads(cluster.launch.block.count()) {
  Dim3 shape = cluster.launch.cluster;
  Dim3 inner = unflatten(rank, shape);
  id = {cluster.id.x * shape.x + inner.x, cluster.id.y * shape.y + inner.y,
        cluster.id.z * shape.z + inner.z};
}

void Block::mustOutlive(const Access &access) {
  outlived[{access.stamp.channel, access.stamp.lanes}] = access;
}

void Block::threadsExited(Warp &warp, Mask lanes) {
  ++cluster.progress;
  unsigned count = std::popcount(lanes);
  runningThreads -= count;
  warp.clocks.release(lanes, atExit);
  for (NamedBarrier &barrier : barriers)
    barrier.completeIfFull(*this);

  unsigned absent = count;
  for (unsigned lane : Lanes{lanes & warp.clusterArrived})
    absent -= warp.clusterPhase[lane] == cluster.barrier.phase;
  cluster.barrier.runningThreads -= count;
  cluster.barrier.countDown(absent);

  if (runningThreads)
    return;
  for (const auto &[entry, access] : outlived) {
    if (!atExit.seen.missing(access.stamp))
      continue;
    warp.fault(firstLane(lanes),
               access.agent == Agent::BulkStore
                   ? "the block exits while a bulk store may still read its shared memory: "
                   : "the block exits while an access to its shared memory may be unfinished: ",
               cluster.describe(access));
  }
}

Cluster::Cluster(const Kernel &kernel, const Launch &launch, const GlobalMemory &memory, Dim3 id,
                 Storage &storage)
    : kernel(kernel), launch(launch), memory(memory), id(id),
      warpsPerBlock((launch.block.count() + warpSize - 1) / warpSize), races(storage.races) {
  size_t warpRegisters = size_t(kernel.program->registerCount) * warpSize;
  storage.registers.resize(launch.cluster.count() * warpsPerBlock * warpRegisters);
  races.clear();
  uint64_t *registers = storage.registers.data();
  for (unsigned rank = 0; rank < launch.cluster.count(); ++rank) {
    Block &block = blocks.emplace_back(*this, rank);
    for (unsigned index = 0; index < warpsPerBlock; ++index, registers += warpRegisters)
      block.warps.emplace_back(block, index, registers);
  }
  if (launch.dependent) {
    previousGrid = newEntry();
    previousGrid->time = 1;
  }
  barrier.pending = barrier.runningThreads = launch.cluster.count() * launch.block.count();
}

Stamp Cluster::newEntry() {
  lastEntry.lanes <<= 1;
  if (!lastEntry.lanes)
    lastEntry = {newChannels(1), 1};
  return lastEntry;
}

std::string Cluster::describe(const Access &access) const {
  size_t warp = access.thread / warpSize;
  return blocks[warp / warpsPerBlock].warps[warp % warpsPerBlock].describe(access.thread % warpSize,
                                                                           access.pc);
}

void Cluster::reportStall(const char *problem) const {
  std::string report = concat("kernel '", kernel.name, "': ", problem);
  for (const Block &block : blocks) {
    std::set<uint32_t> reported;
    for (const Warp &warp : block.warps) {
      auto [lane, pc] = warp.waitingAt();
      if (warp.live && reported.insert(pc).second)
        report +=
            concat("\n  ", warp.describe(lane, pc), warp.waitNote ? ": " + warp.waitNote() : "");
    }
  }
  throw Error(report);
}

void Cluster::run() {
  // A loop may poll a barrier a few times and then do something else, so one idle round is not yet
  // a deadlock.
  constexpr unsigned idleRoundLimit = 1000;
  for (unsigned idleRounds = 0; barrier.runningThreads;) {
    uint64_t before = progress;
    for (Block &block : blocks)
      for (Warp &warp : block.warps)
        progress += !warp.run();
    idleRounds = progress == before ? idleRounds + 1 : 0;
    if (idleRounds == idleRoundLimit)
      reportStall("deadlock; every warp waits:");
    if (instructions > launch.instructionLimit)
      reportStall("no end after the limit on instructions; the warps are at:");
  }
}

uint64_t run(const Kernel &kernel, const Launch &launch, const GlobalMemory &memory) {
  if (launch.parameters.size() != kernel.parameterBytes)
    fail("kernel '", kernel.name, "' takes ", kernel.parameterBytes, " bytes of parameters, not ",
         launch.parameters.size());
  Dim3 clusters = launch.clusters();
  std::vector<uint64_t> busyUntil(std::max<uint64_t>(launch.smCount / launch.cluster.count(), 1));
  Cluster::Storage storage;
  for (uint64_t index = 0; index < clusters.count(); ++index) {
    Cluster cluster(kernel, launch, memory, unflatten(index, clusters), storage);
    cluster.run();
    *std::ranges::min_element(busyUntil) +=
        (cluster.instructions + cluster.extraCycles) / launch.cluster.count();
  }
  return std::ranges::max(busyUntil);
}

} // namespace tile::sim
