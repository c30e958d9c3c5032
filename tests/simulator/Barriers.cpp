#include "tests/simulator/Barriers.h"

#include "tests/simulator/Cluster.h"

#include <utility>

namespace tile::sim {

void NamedBarrier::arrive(Arrival arrival, unsigned threads) {
  Warp &warp = *arrival.warp;
  unsigned lane = firstLane(arrival.lanes);
  unsigned blockThreads = warp.block.warps.size() * warpSize;
  if (threads % warpSize || threads > blockThreads)
    warp.fault(lane, "a barrier counts a multiple of 32 threads, up to the block's ", blockThreads,
               ", not ", threads);
  auto effective = [&](unsigned count) { return count ? count : blockThreads; };
  if (!arrivals.empty() && effective(threads) != effective(expectedThreads))
    warp.fault(lane, "it expects ", effective(threads),
               " threads at a barrier where others expect ", effective(expectedThreads));
  expectedThreads = threads;
  warp.clocks.release(arrival.lanes, clock);
  earlyLanes[warp.index] |= arrival.lanes;
  if (arrival.waits) {
    warp.sleep(arrival.lanes);
    warp.waitNote = [this] { return concat(arrivedWarps * warpSize, " threads have arrived"); };
  }
  arrivals.push_back(std::move(arrival));
  completeIfFull(warp.block);
}

void NamedBarrier::completeIfFull(Block &block) {
  if (arrivals.empty())
    return;
  unsigned runningWarps = 0;
  for (const Warp &warp : block.warps) {
    runningWarps += warp.live != 0;
    if (Mask &early = earlyLanes[warp.index]; early && !(warp.live & ~early)) {
      early = 0;
      ++arrivedWarps;
    }
  }
  ++block.cluster.progress;
  if (arrivedWarps < (expectedThreads ? expectedThreads / warpSize : runningWarps))
    return;
  unsigned threads = 0, votes = 0;
  for (const Arrival &arrival : arrivals) {
    threads += std::popcount(arrival.lanes);
    votes += std::popcount(arrival.votes);
  }
  auto published = std::make_shared<const Clock>(std::exchange(clock, {}));
  for (const Arrival &arrival : arrivals) {
    if (!arrival.waits)
      continue;
    arrival.warp->clocks.adopt(arrival.lanes, published);
    arrival.warp->wake(arrival.lanes);
    for (unsigned lane : Lanes{arrival.reduce ? arrival.lanes : 0})
      (*arrival.warp)[arrival.result][lane] = arrival.reduce(threads, votes);
  }
  arrivals.clear();
  arrivedWarps = 0;
}

void Mbarrier::arrive(Warp &warp, unsigned lane, uint32_t count, bool drops) {
  if (count == 0 || count > pending)
    warp.fault(lane, count, " arrivals at an mbarrier where ", describe());
  pending -= count;
  expected -= drops ? count : 0;
  completeIfDone(warp.cluster);
}

void Mbarrier::addTransactions(Warp &warp, unsigned lane, int64_t bytes) {
  transactions += bytes;
  if (transactions > countLimit || transactions < -countLimit)
    warp.fault(lane, "the mbarrier's transaction count ", transactions, " does not fit 20 bits");
  completeIfDone(warp.cluster);
}

void Mbarrier::completeIfDone(Cluster &cluster) {
  ++cluster.progress;
  if (pending || transactions)
    return;
  gathered.seen.add(currentPhase());
  published = gathered;
  pending = expected;
  ++completed;
}

std::string Mbarrier::describe() const {
  return concat("phase ", completed, " lacks ", pending, " of ", expected, " arrivals and ",
                transactions, " bytes");
}

void ClusterBarrier::countDown(unsigned threads) {
  pending -= threads;
  if (pending || !runningThreads)
    return;
  published = gathered;
  pending = runningThreads;
  ++phase;
}

} // namespace tile::sim
