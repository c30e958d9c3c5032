#include "tests/simulator/instructions/MemoryOperands.h"

#include <cstring>

namespace tile::sim {
namespace {

Action load(Decoder &decoder) {
  MemoryOrder order = takeOrder(decoder);
  bool nonCoherent = decoder.take("nc") || decoder.is("ldu");
  decoder.takeHints();
  auto [type, length] = takeVectorType(decoder);
  Elements elements = {type, decoder.destinations(0, length)};
  Address address = decoder.address(1, decoder.takeSpace());
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      if (location.space < Space::Local) {
        Access access = threadAccess(warp, lane, false);
        access.strong = order.strong;
        access.nonCoherent = nonCoherent;
        track(warp, location, size, access);
      }
      elements.scatter(warp, lane, location.data);
    }
    order.acquire(warp, mask);
  };
}

Action store(Decoder &decoder) {
  MemoryOrder order = takeOrder(decoder);
  decoder.takeHints();
  auto [type, length] = takeVectorType(decoder);
  Address address = decoder.address(0, decoder.takeSpace());
  Elements elements = {type, decoder.sources(1, length, type)};
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      uint8_t data[Elements::maxBytes];
      elements.gather(warp, lane, data);
      Access access = threadAccess(warp, lane, true);
      access.strong = order.strong;
      track(warp, location, size, access, order.strong ? nullptr : data);
      std::memcpy(location.data, data, size);
    }
    order.release(warp, mask);
  };
}

Action asyncStore(Decoder &decoder) {
  decoder.requireArch(90);
  decoder.take("weak");
  decoder.takeHints();
  decoder.expect("mbarrier::complete_tx::bytes");
  auto [type, length] = takeVectorType(decoder);
  Space space = decoder.takeSpace();
  Address address = decoder.address(0, space), barrierAddress = decoder.address(2, space);
  Elements elements = {type, decoder.sources(1, length, type)};
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      Location barrierLocation = barrierAddress.locate(warp, lane, 8, 8);
      Mbarrier &barrier = findMbarrier(warp, laneBit(lane), barrierLocation);
      if (location.owner != barrierLocation.owner)
        warp.fault(lane, "the mbarrier must be in the same block as the destination");
      Access access = threadAccess(warp, lane, true);
      access.agent = Agent::AsyncStore;
      access.stamp = barrier.currentPhase();
      uint8_t data[Elements::maxBytes];
      elements.gather(warp, lane, data);
      track(warp, location, size, access, data);
      location.owner->mustOutlive(access);
      std::memcpy(location.data, data, size);
      warp.clocks.release(laneBit(lane), barrier.gathered);
      barrier.addTransactions(warp, lane, -int64_t(size));
    }
  };
}

} // namespace

Action decodeLoadStore(Decoder &decoder) {
  if (decoder.is("ld") || decoder.is("ldu"))
    return load(decoder);
  if (decoder.is("st"))
    return decoder.take("async") ? asyncStore(decoder) : store(decoder);
  if (decoder.is("prefetch") && decoder.take("tensormap")) {
    decoder.requireArch(90);
    return [address = decoder.address(0, decoder.takeSpace())](Warp &warp, Mask mask) {
      for (unsigned lane : Lanes{mask})
        address.locate(warp, lane, 128, 64);
    };
  }
  if (decoder.is("prefetch") || decoder.is("prefetchu")) {
    decoder.takeSpace();
    decoder.takeOneOf({"L1", "L2"});
    decoder.takeHints();
    return doNothing();
  }
  if (decoder.is("createpolicy")) {
    decoder.expect("fractional");
    decoder.expect("b64");
    decoder.takeHints();
    decoder.takeOneOf({"L2::evict_first", "L2::evict_unchanged"});
    return doNothing();
  }
  return nullptr;
}

} // namespace tile::sim
