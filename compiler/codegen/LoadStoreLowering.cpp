// Threads reading and writing tensors. Each moves the widest vectors that are known to be aligned,
// and falls back to single elements where an edge cuts through a vector.
#include "compiler/analysis/AccessFacts.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/SharedMatrix.h"
#include "compiler/layout/Staging.h"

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

/// Whether the tile's edges fall between vectors.
Reg hasWholeVectors(Emitter &e, AccessOp op, int64_t width) {
  int64_t axis = contiguousAxis(op);
  int64_t unitAxis = tensorOf(op).getUnitAxis();
  if (shapeOf(op.getTileType())[axis] % width == 0 &&
      e.facts.divisor(op.getAxisIndices()[unitAxis].limit) >= width &&
      e.facts.divisor(tensorOf(op).getExtents()[unitAxis]) >= width)
    return e.getTrue();
  return e.CreateIsNull(e.remainder(Addressing(e, op).end(axis), width));
}

/// One way to carry out an access.
struct Pieces {
  int64_t width;
  /// Whether a vector at an edge may lie partly outside.
  bool ragged = false;

  bool mayStraddle(AccessOp op, const Addressing &addressing, const Vector &vector) const {
    int64_t axis = contiguousAxis(op);
    return ragged && width > 1 &&
           !(addressing.isInterior(axis, vector.front()[axis]) &&
             addressing.isInterior(axis, vector.back()[axis]));
  }
};

/// Whether an edge may run through the vector. It does in few threads, so the rest branch round it.
Reg isCut(Emitter &e, AccessOp op, Addressing &addressing, const Vector &vector) {
  Reg whole = e.both(addressing.inBounds(vector.front()), addressing.inBounds(vector.back()));
  return e.both(e.CreateNot(whole),
                e.less(e.i32(0), addressing.remaining(contiguousAxis(op), vector.front())));
}

/// Calls `emit` for each way that the access may need. Where few vectors can lie at an edge, those
/// look after themselves. Otherwise a tile with a ragged edge moves single elements throughout.
Regs inWidestVectors(Emitter &e, AccessOp op, function_ref<Regs(Pieces)> emit) {
  int64_t bytes = byteWidth(dtypeOf(op.getTileType()));
  Pieces wide{vectorWidth(e, op)};
  Reg usable = e.getTrue();
  if (shiftOf(op)) {
    Addressing addressing(e, op);
    wide = {
        std::gcd(vectorBytes / bytes, layoutOf(op.getTileType()).contiguous(contiguousAxis(op))),
        true};
    Reg address = addressing.address(Coordinates(shapeOf(op.getTileType()).size())).base;
    if (!isShiftedToAlign(op))
      usable = e.CreateIsNull(e.remainder(address, wide.width * bytes));
  } else if (wide.width > 1) {
    Addressing addressing(e, op);
    SmallVector<Vector> vectors = vectorsOf(op, wide.width);
    size_t edges = llvm::count_if(vectors, [&](const Vector &vector) {
      return Pieces{wide.width, true}.mayStraddle(op, addressing, vector);
    });
    Reg whole = hasWholeVectors(e, op, wide.width);
    wide.ragged = e.known(whole) != 1 && 2 * edges <= vectors.size();
    usable = wide.ragged ? e.getTrue() : whole;
  }
  int64_t moved = (e.known(usable) == 0 ? 1 : wide.width) * bytes;
  if (!shapeOf(op.getTileType()).empty())
    remark(op) << (isa<LoadOp>(op)    ? "loaded "
                   : isa<StoreOp>(op) ? "stored "
                                      : "added ")
               << moved << (moved == 1 ? " byte" : " bytes") << " at a time";
  return e.branch(usable, [&] { return emit(wide); }, [&] { return emit({1}); });
}

} // namespace

void lower(Emitter &e, MisalignmentOp op) {
  const Regs &parts = e[op.getSource()];
  Reg address = parts[0];
  for (auto [index, stride] : llvm::zip(op.getPosition(), llvm::drop_begin(parts)))
    address = e.add(address, e.CreateMul(e.scalar(index), stride));
  e.define(op, {e.quotient(e.remainder(address, vectorBytes), byteWidth(dtypeOf(op.getSource())))});
}

void lower(Emitter &e, LoadOp op) {
  const Layout &layout = layoutOf(op.getType());
  DType type = dtypeOf(op.getType());
  Reg reads = stagingOf(op) ? e.isOwner(layout) : e.getTrue();
  // Both versions give whole words, so that narrow elements stay packed where the two meet.
  bool packs =
      layout.registers() * byteWidth(type) % 4 == 0 && type != DType::Bool && byteWidth(type) < 4;
  Regs merged = inWidestVectors(e, op, [&](Pieces pieces) {
    Addressing addressing(e, op);
    bool masksAfter = pieces.width > 1 && maskVaries(op);
    auto takesPart = [&](const Coordinates &offsets) {
      return e.both(reads,
                    masksAfter ? addressing.inBounds(offsets) : addressing.takesPart(offsets));
    };
    auto padOf = [&](const Coordinates &offsets) {
      return op.getPad() ? e.at(op.getPad(), offsets) : e.zero(type);
    };
    auto read = [&](ArrayRef<Coordinates> run, Reg guard) {
      return e.load(Space::Global, addressing.address(run[0]), type, guard,
                    llvm::map_to_vector(run, padOf));
    };
    auto isWhole = [&](const Vector &vector) {
      return e.both(
          takesPart(vector[0]),
          takesPart(vector[pieces.mayStraddle(op, addressing, vector) ? pieces.width - 1 : 0]));
    };
    SmallVector<Vector> vectors = vectorsOf(op, pieces.width);
    auto loaded =
        llvm::map_to_vector(vectors, [&](Vector &run) { return read(run, isWhole(run)); });

    Regs results(layout.registers());
    for (auto [vector, values] : llvm::zip(vectors, loaded)) {
      if (pieces.mayStraddle(op, addressing, vector)) {
        auto singly = [&] {
          Addressing edge = addressing;
          Regs elements;
          for (const Coordinates &at : vector)
            elements.append(e.load(
                Space::Global, edge.address(at), type,
                e.both(reads, masksAfter ? edge.inBounds(at) : edge.takesPart(at)), padOf(at)));
          return e.pack(elements);
        };
        values = e.unpack(
            e.branch(isCut(e, op, addressing, vector), singly, [&] { return e.pack(values); }),
            type, pieces.width);
      }
      for (auto [offsets, value] : llvm::zip(vector, values))
        results[layout.registerAt(offsets)] =
            masksAfter ? e.choose(addressing.mask(offsets), value, padOf(offsets)) : value;
    }
    return packs ? e.pack(results) : results;
  });
  defineFromOwners(e, op, packs ? e.unpack(merged, type, layout.registers()) : merged);
}

void writeInVectors(Emitter &e, AccessOp op, Value value, WriteVector write) {
  Reg owner = e.isOwner(layoutOf(value));
  inWidestVectors(e, op, [&](Pieces pieces) {
    Addressing addressing(e, op);
    for (const Vector &vector : vectorsOf(op, pieces.width)) {
      Regs values = llvm::map_to_vector<4>(
          vector, [&](const Coordinates &offsets) { return e.at(value, offsets); });
      bool mayStraddle = pieces.mayStraddle(op, addressing, vector);
      bool masksSome = pieces.width > 1 && maskVaries(op);
      Reg whole = e.both(owner, addressing.takesPart(vector[0]));
      if (mayStraddle)
        whole = e.both(whole, addressing.inBounds(vector.back()));
      for (const Coordinates &offsets :
           ArrayRef(vector).take_back(masksSome ? pieces.width - 1 : 0))
        whole = e.both(whole, addressing.mask(offsets));
      Reg singly = masksSome     ? e.CreateNot(whole)
                   : mayStraddle ? isCut(e, op, addressing, vector)
                                 : e.getFalse();
      e.when(e.both(owner, singly), [&] {
        Addressing edge = addressing;
        for (auto [offsets, element] : llvm::zip(vector, values))
          write(edge.address(offsets), element, edge.takesPart(offsets));
      });
      write(addressing.address(vector[0]), values, whole);
    }
    return Regs();
  });
}

void lower(Emitter &e, StoreOp op) {
  // A scatter may name one element twice.
  Space space = hasOnlySpans(op) ? Space::Global : Space::GlobalContended;
  writeInVectors(e, op, op.getValue(), [&](Address address, ArrayRef<Reg> elements, Reg guard) {
    e.store(space, address, elements, guard);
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
