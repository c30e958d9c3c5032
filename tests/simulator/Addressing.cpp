#include "tests/simulator/Addressing.h"

#include <cstring>

namespace tile::sim {

Space spaceOf(uint64_t generic) {
  for (Space space : {Space::SharedCluster, Space::Local, Space::Param})
    if (generic >> 32 == genericWindow(space) >> 32)
      return space;
  return Space::Global;
}

static const char *nameOf(Space space) {
  if (space == Space::Shared || space == Space::SharedCluster)
    return "shared";
  return space == Space::Local ? "local" : space == Space::Param ? "parameter" : "global";
}

static Location locateGlobal(Warp &warp, unsigned lane, uint64_t address, uint64_t size) {
  Cluster &cluster = warp.cluster;
  if (!cluster.lastAllocation.contains(address, size)) {
    const GlobalMemory::Allocation *near = cluster.memory.below(address);
    if (!near || !near->contains(address, size))
      warp.fault(lane, "out of bounds: ", size, " bytes at global address ", Hex{address},
                 " are outside every live allocation",
                 near ? concat("; they are at offset ", address - near->address, " from one of ",
                               near->size, " bytes")
                      : "");
    cluster.lastAllocation = *near;
  }
  return {reinterpret_cast<uint8_t *>(address), Space::Global, address};
}

static Location locateShared(Warp &warp, unsigned lane, Space space, uint32_t address,
                             uint64_t size) {
  uint32_t rank = address >> sharedOffsetBits, offset = address & sharedOffsetMask;
  Block *owner = &warp.block;
  if (rank != owner->rank) {
    if (space != Space::SharedCluster || rank >= warp.cluster.blocks.size())
      warp.fault(lane, "out of bounds: shared address ", Hex{address}, " is not in this ",
                 space == Space::Shared ? "block" : "cluster");
    owner = &warp.cluster.blocks[rank];
    if (!owner->runningThreads)
      warp.fault(lane, "it accesses the shared memory of block ", toString(owner->id),
                 ", which has exited");
  }
  if (offset < Program::sharedStart || offset + size > owner->shared.size())
    warp.fault(lane, "out of bounds: ", size, " bytes at shared offset ",
               int64_t(offset) - Program::sharedStart, ", but the block has ",
               owner->shared.size() - Program::sharedStart);
  return {owner->shared.data() + offset, Space::Shared, offset, owner};
}

Location locate(Warp &warp, unsigned lane, Space space, uint64_t address, uint64_t size,
                unsigned alignment) {
  if (space == Space::Generic) {
    space = spaceOf(address);
    address -= genericWindow(space);
  }
  if (address & (alignment - 1))
    warp.fault(lane, "misaligned: ", nameOf(space), " address ", Hex{address},
               " must be a multiple of ", alignment);
  if (space == Space::Global)
    return locateGlobal(warp, lane, address, size);
  if (space == Space::Shared || space == Space::SharedCluster)
    return locateShared(warp, lane, space, address, size);
  const Cluster &cluster = warp.cluster;
  uint64_t limit =
      space == Space::Local ? cluster.kernel.localBytes : cluster.kernel.parameterBytes;
  if (address > limit || size > limit - address)
    warp.fault(lane, "out of bounds: ", size, " bytes at ", nameOf(space), " offset ", address,
               ", but there are ", limit);
  uint8_t *base = space == Space::Local ? warp.localMemory.data() + lane * limit
                                        : const_cast<uint8_t *>(cluster.launch.parameters.data());
  return {base + address, space, address};
}

Access threadAccess(const Warp &warp, unsigned lane, bool writes) {
  return {.stamp = warp.clocks.now(laneBit(lane)),
          .pc = warp.pc,
          .thread = uint16_t(warp.firstThread + lane),
          .writes = writes};
}

static const char *missingOrder(Agent agent) {
  switch (agent) {
  case Agent::Thread:
    return "no barrier orders the two";
  case Agent::Copy:
    return "no cp.async wait, or mbarrier, has ordered the copy's end before it";
  case Agent::AsyncStore:
  case Agent::BulkLoad:
    return "no wait on the copy's mbarrier phase is ordered before it";
  case Agent::BulkStore:
    return "no cp.async.bulk.wait_group that covers the store is ordered before it";
  case Agent::Wgmma:
    return "no wgmma.wait_group that covers the wgmma is ordered before it";
  }
  return "";
}

[[noreturn]] static void report(Warp &warp, const Location &location, const Access &access,
                                const Conflict &conflict) {
  const Access &earlier = conflict.earlier;
  const char *problem = earlier.agent == Agent::Thread ? "race" : "use before wait";
  const char *cause = missingOrder(earlier.agent);
  if (conflict.kind == Conflict::Unfenced) {
    problem = "missing fence.proxy.async";
    cause = "the async proxy is ordered after that access only by a fence between the two";
  } else if (conflict.kind == Conflict::Stale) {
    problem = "stale read";
    cause = "a .nc load may miss the writes of its own launch";
  }
  uint64_t address = location.address + conflict.offset;
  warp.fault(access.thread % warpSize, problem, ": it ", access.writes ? "writes " : "reads ",
             location.owner ? concat("shared offset ", address - Program::sharedStart)
                            : concat("global address ", Hex{address}),
             ", which was ", earlier.writes ? "written" : "read", " by ",
             warp.cluster.describe(earlier), "; ", cause);
}

void track(Warp &warp, const Location &location, size_t size, const Access &access,
           const void *written, const Clock *clock) {
  unsigned lane = access.thread % warpSize;
  if (location.space == Space::Param && access.writes)
    warp.fault(lane, "it writes to a kernel parameter");
  if (location.owner && location.owner != &warp.block && access.agent == Agent::Thread)
    location.owner->mustOutlive(access);
  if (!warp.cluster.launch.checkRaces || location.space >= Space::Local)
    return;
  Stamp self = warp.clocks.now(clock ? 0 : laneBit(lane));
  if (!clock)
    clock = &warp.clocks.of(lane);
  const std::optional<Stamp> &previousGrid = warp.cluster.previousGrid;
  if (previousGrid && !location.owner && clock->seen.missing(*previousGrid))
    warp.fault(
        lane,
        "use before wait: a dependent launch accesses global memory before griddepcontrol.wait");
  Knowledge knowledge = {&clock->seen, self};
  if (access.agent >= Agent::BulkLoad && (!access.writes || location.owner))
    knowledge.fenced = location.owner ? &clock->fencedShared : &clock->fencedGlobal;
  if (auto conflict = warp.cluster.races.access(location.data, size, access, knowledge, written))
    report(warp, location, access, *conflict);
}

Mbarrier &findMbarrier(Warp &warp, Mask lanes, const Location &location) {
  if (!location.owner)
    warp.fault(firstLane(lanes), "an mbarrier must be in shared memory");
  auto found = location.owner->mbarriers.find(location.address);
  if (found == location.owner->mbarriers.end() ||
      std::memcmp(location.data, &Mbarrier::marker, 8) != 0)
    warp.fault(firstLane(lanes), "the mbarrier at shared offset ",
               location.address - Program::sharedStart, " of block ", toString(location.owner->id),
               " is not initialized, or was overwritten");
  const Stamp &initialized = found->second.initialized;
  if (initialized.channel == warp.clocks.now(0).channel)
    lanes &= ~initialized.lanes;
  for (unsigned lane : Lanes{warp.cluster.launch.checkRaces ? lanes : 0})
    if (warp.clocks.of(lane).seen.missing(initialized))
      warp.fault(lane, "race: no barrier orders mbarrier.init before this use of shared offset ",
                 location.address - Program::sharedStart);
  return found->second;
}

} // namespace tile::sim
