// cp.async.bulk and cp.reduce.async.bulk, of plain ranges and of tensor boxes (TMA).
#include "tests/simulator/Decoder.h"
#include "tests/simulator/TensorMap.h"

#include <algorithm>
#include <cstring>

namespace tile::sim {
namespace {

/// A run of bytes that is contiguous on both sides.
struct Piece {
  /// From the start of the tile in shared memory, before swizzling.
  uint32_t offset;
  uint32_t size;
  /// The other side, and how many of the bytes exist there. The rest is filled or clipped.
  Location other;
  uint32_t present;
};

/// One lane's copy, between a tile of shared memory and somewhere else.
struct Transfer {
  std::vector<Piece> pieces;
  uint32_t bytes = 0;
  unsigned alignment = 16;
  /// Describes the elements and the swizzle; all defaults for a plain range.
  TensorMap map;

  Location place(const Location &tile, const Piece &piece) const {
    return tile + (swizzle(tile.address + piece.offset, map.swizzleBytes) - tile.address);
  }
};

using Planner = std::function<Transfer(Warp &, unsigned lane)>;

TensorMap loadTensorMap(Warp &warp, unsigned lane, const Address &address, size_t rank) {
  Location location = address.locate(warp, lane, 128, 64);
  TensorMap map;
  std::memcpy(&map, location.data, sizeof map);
  if (location.space != Space::Global && location.space != Space::Param)
    warp.fault(lane, "a tensor map must be a kernel parameter, or in global or constant memory");
  if (map.tag != TensorMap::validTag)
    warp.fault(lane, "there is no tensor map at this address");
  if (map.rank != rank)
    warp.fault(lane, "it gives ", rank, " coordinates for a tensor map of rank ", int(map.rank));
  if (map.swizzleBytes && map.box[0] * map.elementSize != map.swizzleBytes)
    warp.fault(lane, "the simulator does not model a box that is narrower than its swizzle");
  return map;
}

Transfer planBox(Warp &warp, unsigned lane, const TensorMap &map, std::span<const int64_t> start) {
  Transfer transfer = {.alignment = 128, .map = map};
  int64_t rowStart = start[0] * map.elementSize, rowEnd = int64_t(map.extents[0] * map.elementSize);
  if (rowStart % 16)
    warp.fault(lane, "the box's innermost start, ", rowStart, " bytes, is not a multiple of 16");
  uint32_t counts[5], rows = 1;
  for (unsigned axis = 1; axis < map.rank; ++axis)
    rows *= counts[axis] = (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
  int64_t rowBytes = map.box[0] * map.elementSize;
  transfer.pieces.reserve(rows * rowBytes / 16);
  for (uint32_t row = 0; row < rows; ++row) {
    uint64_t rowAddress = map.address;
    bool inside = true;
    for (uint32_t axis = 1, rest = row; axis < map.rank; rest /= counts[axis++]) {
      uint64_t index = start[axis] + rest % counts[axis] * map.steps[axis];
      inside &= index < map.extents[axis];
      rowAddress += index * map.strides[axis - 1];
    }
    for (int64_t at = rowStart; at < rowStart + rowBytes; at += 16, transfer.bytes += 16) {
      uint32_t present = inside && at >= 0 ? std::clamp<int64_t>(rowEnd - at, 0, 16) : 0;
      Location global =
          present ? locate(warp, lane, Space::Global, rowAddress + at, present, 16) : Location{};
      transfer.pieces.push_back({transfer.bytes, 16, global, present});
    }
  }
  return transfer;
}

Planner tensorPlanner(Decoder &decoder, size_t index, bool stores) {
  std::string_view rank = decoder.takeOneOf({"1d", "2d", "3d", "4d", "5d"});
  decoder.take("tile");
  Address address = decoder.address(index, Space::Generic);
  const std::vector<Operand> &items = decoder.operand(index).items;
  if (rank.empty() || items.size() != 2 || items[1].items.size() != size_t(rank[0] - '0'))
    decoder.reject("it needs a rank and as many coordinates");
  std::vector<Reg> coordinates;
  for (const Operand &coordinate : items[1].items)
    coordinates.push_back(decoder.source(coordinate));
  return [=](Warp &warp, unsigned lane) {
    TensorMap map = loadTensorMap(warp, lane, address, coordinates.size());
    int64_t start[5];
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
      start[axis] = int32_t(warp[coordinates[axis]][lane]);
      if (stores && start[axis] < 0)
        warp.fault(lane, "a tensor store cannot start at the negative coordinate ", start[axis]);
    }
    return planBox(warp, lane, map, start);
  };
}

Planner rangePlanner(Address address, Reg sizeRegister) {
  return [=](Warp &warp, unsigned lane) {
    uint32_t size = warp[sizeRegister][lane];
    if (size % 16)
      warp.fault(lane, "a bulk copy moves a multiple of 16 bytes, not ", size);
    return Transfer{{{0, size, address.locate(warp, lane, size, 16), size}}, size};
  };
}

void land(const Transfer &transfer, const Piece &piece, uint8_t *to) {
  if (piece.present)
    std::memcpy(to, piece.other.data, piece.present);
  std::memset(to + piece.present, transfer.map.fillWithNan ? 0xFF : 0, piece.size - piece.present);
  if (transfer.map.element != TensorMap::Element::TFloat)
    return;
  for (uint32_t at = 0; at < piece.present; at += 4) {
    float value;
    std::memcpy(&value, to + at, 4);
    uint32_t rounded = encodeFloat(Format::TF32, value);
    std::memcpy(to + at, &rounded, 4);
  }
}

void deliver(Warp &warp, unsigned lane, const Transfer &transfer, const Location &tile,
             const Location &barrierLocation, bool tracksSource) {
  Mbarrier &barrier = findMbarrier(warp, laneBit(lane), barrierLocation);
  if (tile.owner != barrierLocation.owner)
    warp.fault(lane, "the mbarrier must be in the same block as the destination");
  Access read = threadAccess(warp, lane, false);
  read.agent = Agent::BulkLoad;
  read.stamp = barrier.currentPhase();
  Access write = read;
  write.writes = true;
  for (const Piece &piece : transfer.pieces) {
    if (piece.present && tracksSource)
      track(warp, piece.other, piece.present, read);
    Location destination = transfer.place(tile, piece);
    track(warp, destination, piece.size, write);
    land(transfer, piece, destination.data);
  }
  tile.owner->mustOutlive(write);
  barrier.addTransactions(warp, lane, -int64_t(transfer.bytes));
}

Action load(Decoder &decoder, Space space, const Planner &plan, size_t barrierIndex) {
  Address to = decoder.address(0, space), barrier = decoder.address(barrierIndex, space);
  bool multicasts = decoder.take("multicast::cluster");
  Reg targets = multicasts ? decoder.source(barrierIndex + 1) : 0;
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Transfer transfer = plan(warp, lane);
      warp.cluster.extraCycles += transfer.bytes / 64;
      auto send = [&](uint64_t tile, uint64_t barrierAddress) {
        // The source of a multicast is free once any one barrier completes, which a stamp cannot
        // say.
        deliver(warp, lane, transfer,
                locate(warp, lane, space, tile, transfer.bytes, transfer.alignment),
                locate(warp, lane, space, barrierAddress, 8, 8), !multicasts);
      };
      if (!multicasts)
        send(to.of(warp, lane), barrier.of(warp, lane));
      for (unsigned rank : Lanes{multicasts ? Mask(uint16_t(warp[targets][lane])) : 0})
        send(rank << sharedOffsetBits | (to.of(warp, lane) & sharedOffsetMask),
             rank << sharedOffsetBits | (barrier.of(warp, lane) & sharedOffsetMask));
    }
  };
}

AsyncQueue &queueOf(Warp &warp) {
  if (!warp.bulkStores)
    warp.bulkStores = {warp.cluster.newChannels(2)};
  return *warp.bulkStores;
}

Type elementType(const TensorMap &map) {
  uint8_t bits = map.elementSize * 8;
  if (map.element <= TensorMap::Element::Signed)
    return {map.element == TensorMap::Element::Signed ? Type::Signed : Type::Unsigned, bits};
  if (map.element == TensorMap::Element::BFloat)
    return {Type::Float, bits, Format::BF16};
  return {Type::Float, bits, bits == 16 ? Format::F16 : bits == 32 ? Format::F32 : Format::F64};
}

void reduceInto(uint8_t *to, const uint8_t *from, size_t size, unsigned elementSize,
                const AtomicUpdate &update) {
  for (size_t at = 0; at < size; at += elementSize) {
    uint64_t old = 0, operand = 0;
    std::memcpy(&old, to + at, elementSize);
    std::memcpy(&operand, from + at, elementSize);
    uint64_t value = update(old, operand);
    std::memcpy(to + at, &value, elementSize);
  }
}

Action store(Decoder &decoder, const Planner &plan, bool isTensor) {
  decoder.expect("bulk_group");
  std::string_view operation;
  std::optional<Type> givenType;
  if (decoder.take("reduce")) {
    operation = decoder.takeOneOf({"add", "min", "max", "inc", "dec", "and", "or", "xor"});
    decoder.take("noftz");
    if (operation.empty())
      decoder.reject("it lacks an operation");
    if (!isTensor)
      givenType = decoder.takeType();
  }
  Address from = decoder.address(1, Space::Shared);
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Transfer transfer = plan(warp, lane);
      warp.cluster.extraCycles += transfer.bytes / 64;
      Location tile = from.locate(warp, lane, transfer.bytes, transfer.alignment);
      Type type = givenType.value_or(elementType(transfer.map));
      AtomicUpdate update = operation.empty() ? nullptr : atomicUpdate(operation, type);
      if (!operation.empty() && !update)
        warp.fault(lane, "the reduction does not exist for this element type");
      Access read = threadAccess(warp, lane, false);
      read.agent = Agent::BulkStore;
      read.stamp = queueOf(warp).now(laneBit(lane));
      Access write = read;
      write.writes = true;
      write.strong = bool(update);
      ++write.stamp.channel;
      for (const Piece &piece : transfer.pieces) {
        if (!piece.present)
          continue;
        // The hardware clips a store only in whole 16-byte chunks.
        if (piece.present != piece.size)
          warp.fault(lane,
                     "the tensor's row ends inside a 16-byte chunk, and a tensor store would "
                     "overwrite the ",
                     piece.size - piece.present, " bytes after it");
        Location source = transfer.place(tile, piece);
        track(warp, source, piece.present, read);
        track(warp, piece.other, piece.present, write, update ? nullptr : source.data);
        if (update)
          reduceInto(piece.other.data, source.data, piece.present, type.bytes(), update);
        else
          std::memcpy(piece.other.data, source.data, piece.present);
      }
      warp.block.mustOutlive(read);
    }
  };
}

Action waitForStores(Decoder &decoder) {
  return [onlyReads = decoder.take("read"), pending = decoder.immediate(0)](Warp &warp, Mask mask) {
    AsyncQueue &queue = queueOf(warp);
    warp.clocks.awaitGroups(mask, queue.groups, pending,
                            {queue.channel, queue.channel + !onlyReads});
  };
}

} // namespace

Action decodeBulkCopy(Decoder &decoder) {
  if (!decoder.is("cp") || !decoder.take("bulk"))
    return nullptr;
  decoder.requireArch(90);
  decoder.expect("async");
  if (decoder.take("commit_group"))
    return [](Warp &warp, Mask mask) {
      AsyncQueue &queue = queueOf(warp);
      queue.groups.commit(mask, queue.time++);
    };
  if (decoder.take("wait_group"))
    return waitForStores(decoder);
  decoder.take("L2::cache_hint");
  bool isTensor = decoder.take("tensor");
  if (decoder.take("prefetch")) {
    decoder.expect("L2");
    decoder.expect("global");
    if (isTensor)
      tensorPlanner(decoder, 0, false);
    return doNothing();
  }
  Space to = decoder.takeSpace(), from = decoder.takeSpace();
  bool stores = to == Space::Global;
  size_t other = stores ? 0 : 1;
  Planner plan = isTensor
                     ? tensorPlanner(decoder, other, stores)
                     : rangePlanner(decoder.address(other, stores ? to : from), decoder.source(2));
  if (stores)
    return store(decoder, plan, isTensor);
  decoder.expect("mbarrier::complete_tx::bytes");
  return load(decoder, to, plan, isTensor ? 2 : 3);
}

} // namespace tile::sim
