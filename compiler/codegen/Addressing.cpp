#include "compiler/codegen/Addressing.h"
#include "compiler/analysis/AccessFacts.h"

using namespace mlir;
using Opcode = llvm::Instruction;

namespace tile {

Indexed Addressing::tensorOperand(Emitter &e, AccessOp op) {
  TensorOp tensor = tensorOf(op);
  const Regs &parts = e[tensor];
  Indexed source{parts[0], {}, Regs(llvm::drop_begin(parts))};
  for (Value extent : tensor.getExtents())
    source.extents.push_back(e.scalar(extent));
  return source;
}

Addressing::Addressing(Emitter &e, AccessOp op)
    : Addressing(e, op, tensorOperand(e, op), layoutOf(op.getTileType()),
                 e.threadOffsets(layoutOf(op.getTileType()))) {}

Addressing::Addressing(Emitter &e, AccessOp op, const Indexed &source, const Layout &layout,
                       Regs thread)
    : e(e), op(op), source(source), layout(layout), thread(std::move(thread)), base(source.base),
      positionsInside(e.getTrue()) {
  for (int64_t size : shapeOf(op.getTileType()))
    bounds.push_back({e.i32(0), e.i32(size)});
  auto inside = op->getAttrOfType<IntegerAttr>(insideAttribute);
  for (auto [axis, index, extent, stride] :
       llvm::enumerate(op.getAxisIndices(), source.extents, source.strides)) {
    if (index.isSpan()) {
      addSpan(index, extent, stride);
    } else if (!index.isGather()) {
      if (!inside || !(inside.getInt() >> axis & 1))
        positionsInside = e.both(positionsInside, e.CreateICmpULT(e.scalar(index.index), extent));
      base = e.add(base, e.CreateMul(e.scalar(index.index), stride));
    }
  }
}

// The span's ends are clamped to the tile once, so that each element needs one 32-bit comparison.
void Addressing::addSpan(const AxisIndex &index, Reg extent, Reg stride) {
  int64_t size = shapeOf(op.getTileType())[index.along];
  Reg start = e.scalar(index.index);
  Reg limit = e.scalar(index.limit);
  limit = limit == extent ? limit : e.least(limit, extent);
  Bounds &axis = bounds[index.along];
  // As unsigned, the distance cannot wrap.
  Reg distance = e.CreateSub(limit, start);
  Reg count = e.choose(e.CreateICmpULT(distance, e.i64(size)), distance, e.i64(size));
  axis.high = e.choose(e.less(start, limit), e.CreateTrunc(count, e.getInt32Ty()), e.i32(0));
  if (!e.facts.isNonNegative(index.index))
    axis.low = e.CreateTrunc(e.CreateNeg(e.clamp(start, -size, 0)), e.getInt32Ty());
  ScalarFacts::Range starts = e.facts.range(index.index);
  __int128 leastEnd =
      std::min<__int128>(e.facts.range(index.limit).low, e.known(extent).value_or(0));
  axis.lowAtMost = std::clamp<__int128>(-starts.low, 0, size);
  axis.highAtLeast = std::clamp<__int128>(leastEnd - starts.high, 0, size);
  axis.stride = stride;
  Reg first = e.add(start, e.CreateZExt(thread[index.along], e.getInt64Ty()));
  base = e.add(base, e.CreateMul(first, stride));
}

Reg Addressing::shared(Opcode::BinaryOps opcode, Reg left, Reg right) {
  Reg &result = computed[{opcode, left, right}];
  if (!result)
    result = opcode == Opcode::And   ? e.both(left, right)
             : opcode == Opcode::Add ? e.add(left, right)
                                     : e.CreateBinOp(opcode, left, right);
  return result;
}

Address Addressing::address(const Coordinates &offsets) {
  Address result{base};
  for (auto [axis, offset] : llvm::zip(bounds, offsets)) {
    if (!axis.stride || offset == 0)
      continue;
    if (std::optional<int64_t> stride = e.known(axis.stride))
      result.offset += offset * *stride;
    else
      result.base =
          shared(Opcode::Add, result.base, shared(Opcode::Mul, axis.stride, e.i64(offset)));
  }
  for (auto [index, stride] : llvm::zip(op.getIndices(), source.strides))
    if (isTileType(index.getType()))
      result.base =
          shared(Opcode::Add, result.base, shared(Opcode::Mul, e.at(index, offsets), stride));
  return result;
}

Reg Addressing::isBelow(int64_t axis, int64_t offset, Reg bound) {
  if (std::optional<int64_t> fixed = e.known(bound))
    if (offset >= *fixed || offset + layout.largestThreadOffset(axis) < *fixed)
      return e.getInt1(offset < *fixed);
  Reg room = shared(Opcode::Sub, bound, thread[axis]);
  Reg &result = computed[{Opcode::ICmp, room, e.i32(offset)}];
  if (!result)
    result = e.less(e.i32(offset), room);
  return result;
}

bool Addressing::isInterior(int64_t axis, int64_t offset) const {
  return offset >= bounds[axis].lowAtMost &&
         offset + layout.largestThreadOffset(axis) < bounds[axis].highAtLeast;
}

Reg Addressing::inBounds(const Coordinates &offsets) {
  Reg inside = positionsInside;
  for (auto [axis, ends] : llvm::enumerate(bounds)) {
    if (offsets[axis] + layout.largestThreadOffset(axis) >= ends.highAtLeast)
      inside = shared(Opcode::And, inside, isBelow(axis, offsets[axis], ends.high));
    if (offsets[axis] < ends.lowAtMost)
      inside = shared(Opcode::And, inside, e.CreateNot(isBelow(axis, offsets[axis], ends.low)));
  }
  for (auto [index, extent] : llvm::zip(op.getIndices(), source.extents))
    if (isTileType(index.getType()))
      inside = e.both(inside, e.CreateICmpULT(e.at(index, offsets), extent));
  return inside;
}

Reg Addressing::mask(const Coordinates &offsets) {
  return op.getMask() ? e.at(op.getMask(), offsets) : e.getTrue();
}

Reg Addressing::remaining(int64_t axis, const Coordinates &offsets) {
  return e.add(shared(Opcode::Sub, end(axis), thread[axis]), -offsets[axis]);
}

int64_t vectorWidth(Emitter &e, AccessOp op) {
  int64_t aligned = alignedElements(op, e.facts);
  return aligned == 1
             ? 1
             : std::gcd(aligned, layoutOf(op.getTileType()).contiguous(contiguousAxis(op)));
}

bool maskVaries(AccessOp op) {
  return op.getMask() && isTileType(op.getMask().getType()) && contiguousAxis(op) >= 0 &&
         shapeOf(op.getMask())[contiguousAxis(op)] > 1;
}

SmallVector<Coordinates> neighbours(Coordinates offsets, int64_t axis, int64_t count) {
  SmallVector<Coordinates> list{offsets};
  while (list.size() < count) {
    ++offsets[axis];
    list.push_back(offsets);
  }
  return list;
}

} // namespace tile
