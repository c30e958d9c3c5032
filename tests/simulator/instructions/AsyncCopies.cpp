// cp.async, the copy of a few bytes by each thread from global to shared memory.
#include "tests/simulator/Decoder.h"

#include <cstring>

namespace tile::sim {

static AsyncQueue &queueOf(Warp &warp) {
  if (!warp.copies)
    warp.copies = {warp.cluster.newChannels(1)};
  return *warp.copies;
}

static void commit(Warp &warp, Mask mask) {
  AsyncQueue &queue = queueOf(warp);
  queue.groups.commit(mask, queue.time++);
}

static void wait(Warp &warp, Mask mask, size_t pending) {
  warp.clocks.awaitGroups(mask, queueOf(warp).groups, pending, {queueOf(warp).channel});
}

static Action arriveWhenDone(Decoder &decoder) {
  decoder.expect("arrive");
  decoder.expect("b64");
  // Without .noinc, the instruction first adds the arrival that it later makes.
  bool counts = decoder.take("noinc");
  Address address = decoder.address(0, decoder.takeSpace());
  return [=](Warp &warp, Mask mask) {
    AsyncQueue &queue = queueOf(warp);
    for (unsigned lane : Lanes{mask}) {
      Mbarrier &barrier = findMbarrier(warp, laneBit(lane), address.locate(warp, lane, 8, 8));
      barrier.gathered.seen.add(queue.now(laneBit(lane)));
      if (counts)
        barrier.arrive(warp, lane, 1);
    }
    ++queue.time;
  };
}

static Action copy(Decoder &decoder) {
  bool bypassesL1 = decoder.has("cg");
  size_t operands = decoder.operandCount() - decoder.takeHints();
  Address to = decoder.address(0, decoder.takeSpace());
  Address from = decoder.address(1, decoder.takeSpace());
  uint32_t size = decoder.immediate(2);
  if (to.space != Space::Shared || from.space != Space::Global)
    decoder.reject("it copies from global to shared memory");
  if (size != 16 && (bypassesL1 || (size != 4 && size != 8)))
    decoder.reject("it copies 16 bytes, or with .ca also 4 or 8");
  const Operand &limit = decoder.operand(operands > 3 ? 3 : 2);
  bool isIgnoreFlag =
      limit.kind == Operand::Register && decoder.frame.function->registerBits[limit.value] == 1;
  Reg limitRegister = decoder.source(limit);
  return [=](Warp &warp, Mask mask) {
    AsyncQueue &queue = queueOf(warp);
    for (unsigned lane : Lanes{mask}) {
      uint32_t read = warp[limitRegister][lane];
      read = isIgnoreFlag ? (read & 1 ? 0 : size) : read;
      if (read > size)
        warp.fault(lane, "the source size ", read, " exceeds the copy's ", size);
      Access access = threadAccess(warp, lane, false);
      access.agent = Agent::Copy;
      access.stamp = queue.now(laneBit(lane));
      uint8_t data[16] = {};
      if (read) {
        Location source = from.locate(warp, lane, read, size);
        track(warp, source, read, access);
        std::memcpy(data, source.data, read);
      }
      Location destination = to.locate(warp, lane, size, size);
      access.writes = true;
      track(warp, destination, size, access, data);
      std::memcpy(destination.data, data, size);
    }
  };
}

Action decodeAsyncCopy(Decoder &decoder) {
  if (!decoder.is("cp") || !decoder.take("async"))
    return nullptr;
  if (decoder.take("commit_group"))
    return commit;
  if (decoder.take("wait_group"))
    return [pending = decoder.immediate(0)](Warp &warp, Mask mask) { wait(warp, mask, pending); };
  if (decoder.take("wait_all"))
    return [](Warp &warp, Mask mask) {
      commit(warp, mask);
      wait(warp, mask, 0);
    };
  return decoder.take("mbarrier") ? arriveWhenDone(decoder) : copy(decoder);
}

} // namespace tile::sim
