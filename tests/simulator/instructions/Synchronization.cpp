// Barriers of a warp, a block and a cluster; fences; the register pool.
#include "tests/simulator/Decoder.h"

namespace tile::sim {

static Action warpBarrier(Decoder &decoder) {
  decoder.expect("sync");
  return [members = decoder.convergeOn(0)](Warp &warp, Mask mask) {
    forEachGroup(
        mask, [&](unsigned lane) { return Mask(warp[members][lane]); },
        [&](Mask group) {
          auto joined = std::make_shared<Clock>();
          warp.clocks.release(group, *joined);
          warp.clocks.adopt(group, std::move(joined));
        });
  };
}

static NamedBarrier::Reduction takeReduction(Decoder &decoder) {
  std::string_view name = decoder.takeOneOf({"popc", "and", "or"});
  decoder.expect(name == "popc" ? "u32" : "pred");
  return [name](unsigned threads, unsigned votes) -> uint64_t {
    return name == "popc" ? votes : name == "and" ? votes == threads : votes > 0;
  };
}

static Action blockBarrier(Decoder &decoder) {
  decoder.take("cta");
  std::string_view mode = decoder.takeOneOf({"sync", "arrive", "red"});
  if (mode.empty())
    decoder.reject("it lacks .sync, .arrive or .red");
  bool reduces = mode == "red", waits = mode != "arrive";
  NamedBarrier::Reduction reduce = reduces ? takeReduction(decoder) : nullptr;
  Reg result = reduces ? decoder.destination(0) : 0;
  Predicate vote = reduces ? decoder.predicate(decoder.operandCount() - 1) : Predicate();
  Reg id = decoder.source(reduces);
  bool counted = decoder.operandCount() == (reduces ? 4 : 2);
  Reg count = counted ? decoder.source(reduces + 1) : decoder.builder.constant(0);
  return [=](Warp &warp, Mask mask) {
    uint64_t index = warp.uniform(id, mask, 32, "the barrier's number");
    if (index >= warp.block.barriers.size())
      warp.fault(firstLane(mask), "a block has barriers 0 to 15, not ", index);
    warp.block.barriers[index].arrive(
        {&warp, mask, waits, reduces ? warp.test(vote, mask) : 0, reduce, result},
        warp.uniform(count, mask, 32, "the barrier's thread count"));
  };
}

static Action clusterArrive(bool relaxed) {
  return [=](Warp &warp, Mask mask) {
    ClusterBarrier &barrier = warp.cluster.barrier;
    if (Mask again = mask & warp.clusterArrived)
      warp.fault(firstLane(again), "it arrives at the cluster's barrier twice without waiting");
    if (!relaxed || warp.hasFenced)
      warp.clocks.release(mask, barrier.gathered);
    warp.clusterArrived |= mask;
    for (unsigned lane : Lanes{mask})
      warp.clusterPhase[lane] = barrier.phase;
    barrier.countDown(std::popcount(mask));
    ++warp.cluster.progress;
  };
}

static void clusterWait(Warp &warp, Mask mask) {
  ClusterBarrier &barrier = warp.cluster.barrier;
  if (Mask absent = mask & ~warp.clusterArrived)
    warp.fault(firstLane(absent), "it waits at the cluster's barrier without having arrived");
  for (unsigned lane : Lanes{mask}) {
    if (warp.clusterPhase[lane] == barrier.phase) {
      warp.waitNote = [&barrier] { return concat(barrier.pending, " threads have not arrived"); };
      return warp.retry(mask);
    }
  }
  warp.clusterArrived &= ~mask;
  warp.clocks.acquire(mask, barrier.published);
}

static Action barrier(Decoder &decoder) {
  if (decoder.take("warp"))
    return warpBarrier(decoder);
  if (decoder.take("aligned") || decoder.is("bar"))
    decoder.instruction.convergence = Convergence::LiveLanes;
  if (!decoder.take("cluster"))
    return blockBarrier(decoder);
  decoder.requireArch(90);
  if (decoder.take("arrive"))
    return clusterArrive(decoder.takeOneOf({"release", "relaxed"}) == "relaxed");
  decoder.expect("wait");
  decoder.take("acquire");
  return clusterWait;
}

static Action fence(Decoder &decoder) {
  decoder.takeOneOf({"cta", "cluster", "gpu", "gl", "sys"});
  decoder.takeOneOf({"sc", "acq_rel", "acquire", "release"});
  if (!decoder.take("proxy")) {
    decoder.takeOneOf(
        {"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
    return [](Warp &warp, Mask) { warp.hasFenced = true; };
  }
  if (!decoder.takeOneOf({"alias", "tensormap::generic"}).empty())
    return doNothing();
  decoder.requireArch(90);
  decoder.expect("async");
  Space space = decoder.takeSpace();
  bool shared = space != Space::Global, global = space == Space::Global || space == Space::Generic;
  return [=](Warp &warp, Mask mask) { warp.clocks.fenceAsyncProxy(mask, shared, global); };
}

static Action setRegisterLimit(Decoder &decoder) {
  if (!decoder.builder.syntax.target.archSpecific)
    decoder.requireHopper();
  bool increases = decoder.takeOneOf({"inc", "dec"}) == "inc";
  for (const char *modifier : {"sync", "aligned", "u32"})
    decoder.expect(modifier);
  decoder.instruction.convergence = Convergence::FullWarp;
  uint64_t limit = decoder.immediate(0);
  if (limit < 24 || limit > 256 || limit % 8)
    decoder.reject("the count must be a multiple of 8 from 24 to 256");
  decoder.builder.noteRegisterLimit(limit);
  return [=](Warp &warp, Mask mask) {
    if (increases ? limit < warp.registerLimit : limit > warp.registerLimit)
      warp.fault(0, "it cannot ", increases ? "increase " : "decrease ", warp.registerLimit,
                 " registers to ", limit);
    if (limit > warp.registerLimit + warp.block.freeRegisters) {
      warp.waitNote = [&warp, limit] {
        return concat("it needs ", limit - warp.registerLimit,
                      " more registers a thread, and the block's register pool has ",
                      warp.block.freeRegisters);
      };
      return warp.retry(mask);
    }
    warp.block.freeRegisters += warp.registerLimit - limit;
    warp.registerLimit = limit;
    ++warp.cluster.progress;
  };
}

/// Launches never overlap here, so the wait only records that the previous grid is known to be
/// done.
static Action controlDependence(Decoder &decoder) {
  decoder.requireArch(90);
  if (decoder.take("launch_dependents"))
    return doNothing();
  decoder.expect("wait");
  return [](Warp &warp, Mask mask) {
    if (warp.cluster.previousGrid)
      warp.clocks.acquire(mask, *warp.cluster.previousGrid);
  };
}

Action decodeSynchronization(Decoder &decoder) {
  if (decoder.is("bar") || decoder.is("barrier"))
    return barrier(decoder);
  if (decoder.is("fence") || decoder.is("membar"))
    return fence(decoder);
  if (decoder.is("setmaxnreg"))
    return setRegisterLimit(decoder);
  return decoder.is("griddepcontrol") ? controlDependence(decoder) : nullptr;
}

} // namespace tile::sim
