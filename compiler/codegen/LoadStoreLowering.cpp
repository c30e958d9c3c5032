// Threads reading and writing tensors. Each moves the widest vectors that are known to be aligned,
// and falls back to single elements in a tile whose edge cuts through a vector.
#include "compiler/analysis/AccessFacts.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/SharedMatrix.h"
#include "compiler/layout/Scratch.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

using Vector = SmallVector<Coordinates>;

/// Elements that a producer thread loads before it stores them. It has few registers.
constexpr size_t copyBatch = 8;

SmallVector<Vector> vectorsOf(AccessOp op, int64_t width) {
  int64_t axis = contiguousAxis(op);
  SmallVector<Vector> vectors;
  for (const Coordinates &offsets : layoutOf(op.getTileType()).registerOffsets())
    if (width == 1 || offsets[axis] % width == 0)
      vectors.push_back(neighbours(offsets, axis, width));
  return vectors;
}

/// Whether the tile's edge falls between vectors.
Reg hasWholeVectors(Emitter &e, AccessOp op, int64_t width) {
  if (width == 1)
    return e.getTrue();
  int64_t axis = contiguousAxis(op);
  int64_t unitAxis = tensorOf(op).getUnitAxis();
  if (shapeOf(op.getTileType())[axis] % width == 0 &&
      e.facts.divisor(op.getAxisIndices()[unitAxis].limit) >= width &&
      e.facts.divisor(tensorOf(op).getExtents()[unitAxis]) >= width)
    return e.getTrue();
  return e.CreateIsNull(e.remainder(Addressing(e, op).end(axis), width));
}

/// Calls `emit` for each vector width that the access may need.
Regs inWidestVectors(Emitter &e, AccessOp op, function_ref<Regs(int64_t width)> emit) {
  int64_t width = vectorWidth(e, op);
  Reg whole = hasWholeVectors(e, op, width);
  if (!shapeOf(op.getTileType()).empty())
    remark(op) << (isa<LoadOp>(op) ? "loaded " : "stored ")
               << (e.known(whole) == 0 ? 1 : width) * byteWidth(dtypeOf(op.getTileType()))
               << " bytes at a time";
  return e.branch(whole, [&] { return emit(width); }, [&] { return emit(1); });
}

} // namespace

void lower(Emitter &e, LoadOp op) {
  const Layout &layout = layoutOf(op.getType());
  DType type = dtypeOf(op.getType());
  Reg reads = stagingOf(op) ? e.isOwner(layout) : e.getTrue();
  // Both versions give whole words, so that narrow elements stay packed where the two meet.
  bool packs =
      layout.registers() * byteWidth(type) % 4 == 0 && type != DType::Bool && byteWidth(type) < 4;
  Regs merged = inWidestVectors(e, op, [&](int64_t width) {
    Addressing addressing(e, op);
    bool masksAfter = width > 1 && maskVaries(op);
    Regs results(layout.registers());
    for (const Vector &vector : vectorsOf(op, width)) {
      Regs pads = llvm::map_to_vector<4>(vector, [&](const Coordinates &offsets) {
        return op.getPad() ? e.at(op.getPad(), offsets) : e.zero(type);
      });
      Reg guard = masksAfter ? addressing.inBounds(vector[0]) : addressing.takesPart(vector[0]);
      Regs loaded =
          e.load(Space::Global, addressing.address(vector[0]), type, e.both(reads, guard), pads);
      for (auto [offsets, value, pad] : llvm::zip(vector, loaded, pads))
        results[layout.registerAt(offsets)] =
            masksAfter ? e.choose(addressing.mask(offsets), value, pad) : value;
    }
    return packs ? e.pack(results) : results;
  });
  defineFromOwners(e, op, packs ? e.unpack(merged, type, layout.registers()) : merged);
}

void lower(Emitter &e, StoreOp op) {
  Reg owner = e.isOwner(layoutOf(op.getValue()));
  // A scatter may name one element twice.
  Space space = hasOnlySpans(op) ? Space::Global : Space::GlobalContended;
  inWidestVectors(e, op, [&](int64_t width) {
    Addressing addressing(e, op);
    for (const Vector &vector : vectorsOf(op, width)) {
      Regs values = llvm::map_to_vector<4>(
          vector, [&](const Coordinates &offsets) { return e.at(op.getValue(), offsets); });
      Reg inside = e.both(owner, addressing.inBounds(vector[0]));
      Reg allPass = addressing.mask(vector[0]);
      if (width > 1 && maskVaries(op)) {
        for (const Coordinates &offsets : llvm::drop_begin(vector))
          allPass = e.both(allPass, addressing.mask(offsets));
        Reg somePass = e.both(inside, e.CreateNot(allPass));
        for (auto [offsets, value] : llvm::zip(vector, values))
          e.store(space, addressing.address(offsets), value,
                  e.both(somePass, addressing.mask(offsets)));
      }
      e.store(space, addressing.address(vector[0]), values, e.both(inside, allPass));
    }
    return Regs();
  });
}

void copyByThreads(Emitter &e, CopyInOp op) {
  const Layout &layout = layoutOf(op.getTileType());
  SharedType buffer = op.getBuffer().getType();
  DType type = dtypeOf(buffer);
  Addressing source(e, op);
  Regs thread = e.threadOffsets(layout);
  SharedMatrix destination(e, op.getBuffer(), thread);
  Reg owner = e.isOwner(layout);
  auto writes = [&](const Coordinates &offsets) {
    return e.both(owner,
                  e.isInside(layout, thread, offsets, {buffer.getRows(), buffer.getColumns()}));
  };

  int64_t axis = contiguousAxis(op);
  int64_t width = axis == buffer.getInner() && !maskVaries(op) ? vectorWidth(e, op) : 1;
  int64_t bytes = width * byteWidth(type);
  if (bytes < 4) {
    remark(op) << "copied one element at a time";
    std::vector<Coordinates> elements = layout.registerOffsets();
    for (ArrayRef<Coordinates> rest = elements; !rest.empty();) {
      ArrayRef<Coordinates> batch = rest.take_front(copyBatch);
      Regs values;
      for (const Coordinates &offsets : batch)
        values.append(e.load(Space::Global, source.address(offsets), type,
                             source.takesPart(offsets), e.zero(type)));
      for (auto [offsets, value] : llvm::zip(batch, values))
        e.store(Space::Shared, destination.address(offsets), value, writes(offsets));
      rest = rest.drop_front(batch.size());
    }
    return;
  }

  remark(op) << "copied by cp.async, " << bytes << " bytes at a time";
  for (const Vector &vector : vectorsOf(op, width)) {
    // The instruction fills with zeros what it is told not to read.
    Reg count = width == 1 ? e.i32(1) : e.least(source.remaining(axis, vector[0]), e.i32(width));
    Reg read = e.choose(source.takesPart(vector[0]), e.times(count, byteWidth(type)), e.i32(0));
    Address to = destination.address(vector[0]);
    Address from = source.address(vector[0]);
    e.ptx(formatv("cp.async.{0}.shared.global [$0+{1}], [$1+{2}], {3}, $2;",
                  bytes == vectorBytes ? "cg" : "ca", to.offset, from.offset, bytes),
          {to.base, from.base, read}, writes(vector[0]));
  }
}

} // namespace tile
