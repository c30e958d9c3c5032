#include "tests/simulator/Clock.h"

#include <algorithm>

namespace tile::sim {

void Times::add(const Stamp &stamp) {
  size_t base = size_t(stamp.channel) * warpSize;
  entries.resize(std::max(entries.size(), base + warpSize));
  for (unsigned lane : Lanes{stamp.lanes})
    entries[base + lane] = std::max(entries[base + lane], stamp.time);
}

void Times::join(const Times &other) {
  entries.resize(std::max(entries.size(), other.entries.size()));
  std::transform(other.entries.begin(), other.entries.end(), entries.begin(), entries.begin(),
                 [](uint32_t a, uint32_t b) { return a > b ? a : b; });
}

void Times::meet(const Times &other) {
  entries.resize(std::min(entries.size(), other.entries.size()));
  std::transform(entries.begin(), entries.end(), other.entries.begin(), entries.begin(),
                 [](uint32_t a, uint32_t b) { return a < b ? a : b; });
}

void Clock::join(const Clock &other) {
  seen.join(other.seen);
  fencedShared.join(other.fencedShared);
  fencedGlobal.join(other.fencedGlobal);
}

void Clock::meet(const Clock &other) {
  seen.meet(other.seen);
  fencedShared.meet(other.fencedShared);
  fencedGlobal.meet(other.fencedGlobal);
}

WarpClocks::WarpClocks(uint32_t channel) : channel(channel) {
  adopt(allLanes, std::make_shared<Clock>());
}

void WarpClocks::adopt(Mask lanes, std::shared_ptr<const Clock> source) {
  for (Group &group : groups)
    group.lanes &= ~lanes;
  std::erase_if(groups, [](const Group &group) { return !group.lanes; });
  for (unsigned lane : Lanes{lanes})
    byLane[lane] = source.get();
  groups.push_back({lanes, std::move(source)});
}

template <typename Change>
void WarpClocks::update(Mask lanes, Change change) {
  forEachGroup(
      lanes, [&](unsigned lane) { return byLane[lane]; },
      [&](Mask group) {
        auto clock = std::make_shared<Clock>(of(firstLane(group)));
        change(*clock, group);
        adopt(group, std::move(clock));
      });
}

void WarpClocks::release(Mask lanes, Clock &target) {
  for (const Group &group : groups)
    if (group.lanes & lanes)
      target.join(*group.clock);
  target.seen.add(now(lanes));
  ++time;
}

void WarpClocks::acquire(Mask lanes, const Clock &source) {
  update(lanes, [&](Clock &clock, Mask) { clock.join(source); });
}

void WarpClocks::acquire(Mask lanes, const Stamp &stamp) {
  update(lanes, [&](Clock &clock, Mask) { clock.seen.add(stamp); });
}

void WarpClocks::awaitGroups(Mask lanes, const CommitGroups &committed, size_t pending,
                             std::initializer_list<uint32_t> channels) {
  // The hardware waits for a warp as one, so lanes that wait together see each other's groups.
  update(lanes, [&](Clock &clock, Mask) {
    for (unsigned lane : Lanes{lanes})
      for (uint32_t other : channels)
        clock.seen.add({other, laneBit(lane), committed.completeTime(lane, pending)});
  });
}

void WarpClocks::fenceAsyncProxy(Mask lanes, bool shared, bool global) {
  update(lanes, [&](Clock &clock, Mask group) {
    for (Times *fenced :
         {shared ? &clock.fencedShared : nullptr, global ? &clock.fencedGlobal : nullptr}) {
      if (fenced) {
        fenced->join(clock.seen);
        fenced->add(now(group));
      }
    }
  });
  ++time;
}

Clock WarpClocks::common() const {
  Clock result = *groups.front().clock;
  for (size_t i = 1; i < groups.size(); ++i)
    result.meet(*groups[i].clock);
  return result;
}

} // namespace tile::sim
