// Ops that move elements. Within a thread that only renames registers. Between threads, the tile
// is written to shared memory in row-major order and read back, in rounds if it is large.
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/layout/Scratch.h"
#include "compiler/layout/Staging.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tile {
namespace {

/// Some neighbouring registers, and where they lie in the staged tile.
struct Run {
  Reg thread;           ///< The part of the position that is not constant,
  int64_t threadAtMost; ///< which is no greater than this.
  int64_t offset;
  Reg takesPart;
  Regs values; ///< What is written, or what is kept where nothing is read.
};

/// The runs of a tile whose first element is at position `origin`.
SmallVector<Run> runsOf(Emitter &e, Type type, ArrayRef<int64_t> strides, int64_t origin,
                        const Regs &values, Reg takesPart) {
  const Layout &layout = layoutOf(type);
  ArrayRef<int64_t> shape = shapeOf(type);
  Regs coordinates = e.threadOffsets(layout);
  Reg thread = e.i32(0);
  int64_t threadAtMost = 0;
  int64_t width = shape.empty() ? 1 : vectorBytes / byteWidth(dtypeOf(type));
  for (int axis = 0; axis < layout.rank(); ++axis) {
    thread = e.add(thread, e.times(coordinates[axis], strides[axis]));
    threadAtMost += layout.largestThreadOffset(axis) * strides[axis];
    bool isLast = axis + 1 == layout.rank();
    width =
        std::gcd(width, isLast ? std::gcd(layout.contiguous(axis), shape[axis]) : strides[axis]);
  }
  width = std::gcd(width, origin);

  SmallVector<Run> runs;
  std::vector<Coordinates> offsets = layout.registerOffsets();
  for (size_t first = 0; first < offsets.size(); first += width)
    runs.push_back(
        {thread, threadAtMost,
         std::inner_product(strides.begin(), strides.end(), offsets[first].begin(), origin),
         e.both(takesPart, e.isInside(layout, coordinates, offsets[first], shape)),
         Regs(ArrayRef(values).slice(first, width))});
  return runs;
}

class Exchange {
public:
  Exchange(Emitter &e, Operation *op)
      : e(e), op(op), staging(*stagingOf(op)), type(dtypeOf(op->getResult(0))) {}

  /// With `soleOwner`, the values are right only in the first of the blocks that hold them.
  void write(Type tile, const Regs &values, ArrayRef<int64_t> strides, int64_t origin = 0,
             bool soleOwner = false) {
    const Layout &layout = layoutOf(tile);
    bool crosses = (soleOwner && e.settings.cluster() > 1) || layout.count(Level::Block) > 1;
    everyBlock |= crosses;
    Reg owner = e.isOwner(layout, crosses ? Level::Block : Level::Warp);
    for (Run &run : runsOf(e, tile, strides, origin, values, owner))
      writes.emplace_back(std::move(run), crosses);
  }

  /// Defines the op's result as the tile that lies at these strides.
  void readTile(ArrayRef<int64_t> strides) {
    Type tile = op->getResult(0).getType();
    read(runsOf(e, tile, strides, 0, Regs(layoutOf(tile).registers(), e.zero(type)), e.getTrue()));
  }

  void read(SmallVector<Run> runs) {
    auto synchronise = [&] { staging.staysInWarp ? e.syncWarp() : e.barrier(everyBlock); };
    for (int64_t begin = 0; begin < staging.elements; begin += staging.elementsPerRound) {
      if (begin > 0 || !op->hasAttr(freshAttribute))
        synchronise();
      for (const auto &[run, crosses] : writes)
        e.storeShared(addressOf(run, begin), run.values, isInRound(run, begin), crosses);
      synchronise();
      for (Run &run : runs)
        run.values =
            e.load(Space::Shared, addressOf(run, begin), type, isInRound(run, begin), run.values);
    }
    Regs results;
    for (const Run &run : runs)
      results.append(run.values);
    e.define(op->getResult(0), results);
  }

  const Staging &plan() const { return staging; }

private:
  Address addressOf(const Run &run, int64_t begin) {
    Reg &base = bases[run.thread];
    if (!base)
      base = e.add(e.sharedOf(op), e.times(run.thread, byteWidth(type)));
    int64_t offset = (run.offset - begin) * byteWidth(type);
    return offset < 0 ? Address{e.add(base, offset)} : Address{base, offset};
  }

  Reg isInRound(const Run &run, int64_t begin) {
    int64_t low = begin - run.offset;
    int64_t high = low + staging.elementsPerRound;
    if (staging.elementsPerRound == staging.elements || (low <= 0 && run.threadAtMost < high))
      return run.takesPart;
    if (high <= 0 || run.threadAtMost < low)
      return e.getFalse();
    return e.both(run.takesPart,
                  e.CreateICmpULT(e.add(run.thread, -low), e.i32(staging.elementsPerRound)));
  }

  Emitter &e;
  Operation *op;
  Staging staging;
  DType type;
  bool everyBlock = false;
  SmallVector<std::pair<Run, bool>> writes;
  llvm::DenseMap<Reg, Reg> bases;
};

} // namespace

void lower(Emitter &e, BroadcastOp op) {
  Regs results;
  for (const Coordinates &offsets : layoutOf(op.getType()).registerOffsets())
    results.push_back(e.at(op.getSource(), offsets));
  e.define(op, results);
}

void lower(Emitter &e, PermuteOp op) {
  Regs results;
  Coordinates source(op.getOrder().size());
  for (const Coordinates &offsets : layoutOf(op.getType()).registerOffsets()) {
    for (auto [axis, offset] : llvm::zip(op.getOrder(), offsets))
      source[axis] = offset;
    results.push_back(e.at(op.getSource(), source));
  }
  e.define(op, results);
}

void lower(Emitter &e, FunnelOp op) {
  const Layout &layout = layoutOf(op.getType());
  DType type = dtypeOf(op.getType());
  int64_t width = vectorBytes / byteWidth(type);
  Reg bytes = e.times(e.CreateTrunc(e.scalar(op.getShift()), e.getInt32Ty()), byteWidth(type));
  Regs results(layout.registers());
  for (const Coordinates &offsets : layout.registerOffsets()) {
    if (offsets[op.getAxis()] % width != 0)
      continue;
    SmallVector<Coordinates> run = neighbours(offsets, op.getAxis(), width);
    Regs both;
    for (Value side : {op.getLow(), op.getHigh()})
      for (const Coordinates &at : run)
        both.push_back(e.at(side, at));
    if (std::optional<int64_t> shift = constantIntOf(op.getShift())) {
      both.erase(both.begin(), both.begin() + *shift);
    } else {
      Regs words = e.pack(both);
      for (size_t distance : {2, 1}) {
        Reg moves = e.CreateIsNotNull(e.CreateAnd(bytes, 4 * distance));
        for (size_t i = 0; i + distance < words.size(); ++i)
          words[i] = e.choose(moves, words[i + distance], words[i]);
      }
      for (size_t i = 0; i < 4; ++i)
        words[i] = e.CreateIntrinsic(llvm::Intrinsic::fshr, e.getInt32Ty(),
                                     {words[i + 1], words[i], e.times(bytes, 8)});
      both = e.unpack(words, type, width);
    }
    for (auto [at, value] : llvm::zip(run, both))
      results[layout.registerAt(at)] = value;
  }
  e.define(op, results);
}

void lower(Emitter &e, ReshapeOp op) {
  if (!stagingOf(op))
    return e.define(op, e[op.getSource()]);
  Exchange exchange(e, op);
  exchange.write(op.getSource().getType(), e[op.getSource()],
                 computeStrides(shapeOf(op.getSource())));
  exchange.readTile(exchange.plan().strides);
}

void lower(Emitter &e, ConvertOp op) {
  if (!stagingOf(op))
    return e.define(op, convertByShuffles(e, op));
  Exchange exchange(e, op);
  exchange.write(op.getSource().getType(), e[op.getSource()], exchange.plan().strides);
  exchange.readTile(exchange.plan().strides);
}

void lower(Emitter &e, ConcatOp op) {
  Exchange exchange(e, op);
  const Shape &strides = exchange.plan().strides;
  exchange.write(op.getLeft().getType(), e[op.getLeft()], strides);
  exchange.write(op.getRight().getType(), e[op.getRight()], strides,
                 shapeOf(op.getLeft())[op.getAxis()] * strides[op.getAxis()]);
  exchange.readTile(strides);
}

void lower(Emitter &e, ExtractOp op) {
  Exchange exchange(e, op);
  const Staging &staging = exchange.plan();
  exchange.write(op.getSource().getType(), e[op.getSource()], staging.strides);

  Indexed source{e.i64(0)};
  for (auto [extent, stride] : llvm::zip(shapeOf(op.getSource()), staging.strides)) {
    source.extents.push_back(e.i64(extent));
    source.strides.push_back(e.i64(stride));
  }
  const Layout &layout = layoutOf(op.getType());
  Addressing addressing(e, op, source, layout, e.threadOffsets(layout));
  SmallVector<Run> runs;
  for (const Coordinates &offsets : layout.registerOffsets()) {
    Address position = addressing.address(offsets);
    Reg pad = op.getPad() ? e.at(op.getPad(), offsets) : e.zero(dtypeOf(op.getType()));
    runs.push_back({e.CreateTrunc(e.add(position.base, position.offset), e.getInt32Ty()),
                    staging.elements,
                    0,
                    addressing.takesPart(offsets),
                    {pad}});
  }
  exchange.read(std::move(runs));
}

void defineFromOwners(Emitter &e, Operation *op, const Regs &owned) {
  if (!stagingOf(op))
    return e.define(op->getResult(0), owned);
  Exchange exchange(e, op);
  exchange.write(op->getResult(0).getType(), owned, exchange.plan().strides, 0, /*soleOwner=*/true);
  exchange.readTile(exchange.plan().strides);
}

} // namespace tile
