// Exchanges between the lanes of a warp. None of them orders memory.
#include "tests/simulator/Decoder.h"

#include <algorithm>

namespace tile::sim {

static Action shuffle(Decoder &decoder) {
  std::string_view mode = decoder.takeOneOf({"up", "down", "bfly", "idx"});
  if (mode.empty())
    decoder.reject("it lacks a mode");
  decoder.expect("b32");
  auto [d, p] = decoder.destinationPair(0);
  Reg a = decoder.source(1), b = decoder.source(2), c = decoder.source(3);
  Reg members = decoder.convergeOn(4);
  return [=, kind = mode[0]](Warp &warp, Mask mask) {
    uint64_t values[warpSize];
    std::copy_n(warp[a], warpSize, values);
    for (unsigned self : Lanes{mask}) {
      int lane = int(self), operand = int(warp[b][lane] & 31);
      int segment = int(warp[c][lane] >> 8 & 31), clamp = int(warp[c][lane] & 31);
      int limit = (lane & segment) | (clamp & ~segment);
      int from = kind == 'u'   ? lane - operand
                 : kind == 'd' ? lane + operand
                 : kind == 'b' ? lane ^ operand
                               : (lane & segment) | (operand & ~segment);
      bool inRange = kind == 'u' ? from >= limit : from <= limit;
      from = inRange ? from : lane;
      bool takesPart = mask & warp[members][lane] & laneBit(from);
      warp[d][lane] = takesPart ? values[from] : UINT64_MAX;
      warp[p][lane] = inRange;
    }
  };
}

/// Gives each lane `compute(warp, its fellow members)`.
template <typename Compute>
static Action overMembers(Reg d, Reg members, Compute compute) {
  return [=](Warp &warp, Mask mask) {
    forEachGroup(
        mask, [&](unsigned lane) { return Mask(warp[members][lane]); },
        [&](Mask group) {
          uint64_t value = compute(warp, group);
          for (unsigned lane : Lanes{group})
            warp[d][lane] = value;
        });
  };
}

static Action vote(Decoder &decoder) {
  std::string_view mode = decoder.takeOneOf({"all", "any", "uni", "ballot"});
  decoder.expect(mode == "ballot" ? "b32" : "pred");
  Predicate predicate = decoder.predicate(1);
  return overMembers(decoder.destination(0), decoder.convergeOn(2), [=](Warp &warp, Mask group) {
    Mask votes = warp.test(predicate, group);
    if (mode == "ballot")
      return votes;
    return Mask(mode == "any" ? votes != 0 : votes == group || (mode == "uni" && !votes));
  });
}

static Action reduce(Decoder &decoder) {
  std::string_view operation = decoder.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  Type type = decoder.takeType();
  if (type.isFloat())
    decoder.requireArch(100);
  AtomicUpdate combine = atomicUpdate(operation, type);
  if (!combine)
    decoder.reject("it lacks an operation for this type");
  Reg a = decoder.source(1);
  return overMembers(decoder.destination(0), decoder.convergeOn(2), [=](Warp &warp, Mask group) {
    uint64_t value = warp[a][firstLane(group)];
    for (unsigned lane : Lanes{group & (group - 1)})
      value = combine(value, warp[a][lane]);
    return value;
  });
}

static Action match(Decoder &decoder) {
  bool needsAll = decoder.takeOneOf({"any", "all"}) == "all";
  Type type = decoder.takeType();
  auto [d, p] = decoder.destinationPair(0);
  Reg a = decoder.source(1), members = decoder.convergeOn(2);
  return [=](Warp &warp, Mask mask) {
    forEachGroup(
        mask, [&](unsigned lane) { return warp[a][lane] & type.mask(); },
        [&](Mask equal) {
          for (unsigned lane : Lanes{equal}) {
            Mask fellows = mask & warp[members][lane];
            bool all = !(fellows & ~equal);
            warp[d][lane] = needsAll && !all ? 0 : fellows & equal;
            warp[p][lane] = all;
          }
        });
  };
}

static Action elect(Decoder &decoder) {
  decoder.requireArch(90);
  auto [d, p] = decoder.destinationPair(0);
  Reg members = decoder.convergeOn(1);
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      unsigned leader = firstLane(mask & warp[members][lane]);
      warp[d][lane] = leader;
      warp[p][lane] = lane == leader;
    }
  };
}

Action decodeWarpCollective(Decoder &decoder) {
  if (decoder.is("activemask")) {
    decoder.expect("b32");
    return overMembers(decoder.destination(0), decoder.builder.constant(0),
                       [](Warp &, Mask group) { return group; });
  }
  static const std::unordered_map<std::string_view, Action (*)(Decoder &)> collectives = {
      {"shfl", shuffle}, {"vote", vote}, {"redux", reduce}, {"match", match}, {"elect", elect}};
  auto found = collectives.find(decoder.statement.opcode);
  if (found == collectives.end())
    return nullptr;
  decoder.expect("sync");
  return found->second(decoder);
}

} // namespace tile::sim
