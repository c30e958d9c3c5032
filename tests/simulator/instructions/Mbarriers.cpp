#include "tests/simulator/Decoder.h"

#include <cstring>

namespace tile::sim {

/// Calls `visit(lanes, location, barrier)` for each barrier that the lanes name.
template <typename Visit>
static void forEachBarrier(Warp &warp, Mask mask, const Address &address, Visit visit) {
  forEachGroup(
      mask, [&](unsigned lane) { return address.of(warp, lane); },
      [&](Mask lanes) {
        Location location = address.locate(warp, firstLane(lanes), 8, 8);
        Mbarrier &barrier = findMbarrier(warp, lanes, location);
        if (location.owner != &warp.block)
          location.owner->mustOutlive(threadAccess(warp, firstLane(lanes), true));
        visit(lanes, location, barrier);
      });
}

static Action initialize(Decoder &decoder, Space space) {
  Address address = decoder.address(0, space);
  Reg countRegister = decoder.source(1);
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, 8, 8);
      uint32_t count = warp[countRegister][lane];
      if (location.owner != &warp.block || count < 1 || count > Mbarrier::countLimit)
        warp.fault(lane, "an mbarrier lies in its block's shared memory and counts 1 to 2^20 - 1");
      Access access = threadAccess(warp, lane, true);
      track(warp, location, 8, access, &Mbarrier::marker);
      std::memcpy(location.data, &Mbarrier::marker, 8);
      warp.block.mbarriers.insert_or_assign(location.address,
                                            Mbarrier(count, warp.cluster.newEntry(), access.stamp));
    }
  };
}

static Action invalidate(Decoder &decoder, Space space) {
  return [address = decoder.address(0, space)](Warp &warp, Mask mask) {
    forEachBarrier(warp, mask, address, [](Mask, const Location &location, Mbarrier &) {
      std::memset(location.data, poisonByte, 8);
    });
  };
}

static Action arrive(Decoder &decoder, Space space, bool drops, bool relaxed) {
  bool expects = decoder.take("expect_tx");
  decoder.take("noComplete");
  if (expects)
    decoder.requireArch(90);
  Reg state = decoder.destination(0);
  Address address = decoder.address(1, space);
  Reg amount = decoder.operandCount() > 2 ? decoder.source(2) : decoder.builder.constant(1);
  return [=](Warp &warp, Mask mask) {
    forEachBarrier(warp, mask, address, [&](Mask lanes, const Location &, Mbarrier &barrier) {
      if (!relaxed || warp.hasFenced)
        warp.clocks.release(lanes, barrier.gathered);
      for (unsigned lane : Lanes{lanes}) {
        uint32_t value = warp[amount][lane];
        warp[state][lane] = barrier.phase();
        if (expects)
          barrier.addTransactions(warp, lane, value);
        barrier.arrive(warp, lane, expects ? 1 : value, drops);
      }
    });
  };
}

static Action changeTransactions(Decoder &decoder, Space space, int sign) {
  decoder.requireArch(90);
  Address address = decoder.address(0, space);
  Reg bytes = decoder.source(1);
  return [=](Warp &warp, Mask mask) {
    forEachBarrier(warp, mask, address, [&](Mask lanes, const Location &, Mbarrier &barrier) {
      for (unsigned lane : Lanes{lanes})
        barrier.addTransactions(warp, lane, sign * int64_t(uint32_t(warp[bytes][lane])));
    });
  };
}

/// The state that an arrival returns is its phase's number, so both forms test a parity.
static Action testPhase(Decoder &decoder, Space space, bool relaxed) {
  bool byParity = decoder.take("parity");
  Reg done = decoder.destination(0);
  Address address = decoder.address(1, space);
  Reg phase = decoder.source(2);
  return [=](Warp &warp, Mask mask) {
    forEachBarrier(
        warp, mask, address, [&](Mask lanes, const Location &location, Mbarrier &barrier) {
          if (location.owner != &warp.block)
            warp.fault(firstLane(lanes), "a thread can wait only on its own block's mbarriers");
          Mask passed = 0;
          for (unsigned lane : Lanes{lanes}) {
            uint32_t wanted = warp[phase][lane];
            if (byParity && wanted > 1)
              warp.fault(lane, "a phase parity is 0 or 1, not ", wanted);
            warp[done][lane] = (wanted ^ barrier.phase()) & 1;
            passed |= warp[done][lane] << lane;
          }
          if (passed && !relaxed)
            warp.clocks.acquire(passed, barrier.published);
          if (passed == lanes)
            return;
          warp.waitNote = [&barrier, offset = location.address - Program::sharedStart] {
            return concat("at shared offset ", offset, ", ", barrier.describe());
          };
          warp.yield(lanes & ~passed);
        });
  };
}

Action decodeMbarrier(Decoder &decoder) {
  if (!decoder.is("mbarrier"))
    return nullptr;
  Space space = decoder.takeSpace();
  decoder.expect("b64");
  decoder.takeOneOf({"cta", "cluster"});
  bool relaxed = decoder.takeOneOf({"release", "acquire", "relaxed"}) == "relaxed";
  if (decoder.take("init"))
    return initialize(decoder, space);
  if (decoder.take("inval"))
    return invalidate(decoder, space);
  if (std::string_view name = decoder.takeOneOf({"arrive", "arrive_drop"}); !name.empty())
    return arrive(decoder, space, name == "arrive_drop", relaxed);
  if (std::string_view name = decoder.takeOneOf({"expect_tx", "complete_tx"}); !name.empty())
    return changeTransactions(decoder, space, name == "expect_tx" ? 1 : -1);
  if (decoder.take("try_wait"))
    decoder.requireArch(90);
  else
    decoder.expect("test_wait");
  return testPhase(decoder, space, relaxed);
}

} // namespace tile::sim
