// Copies between tensors and shared memory by the copy engine, one box at a time.
#include "compiler/analysis/AccessFacts.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/SharedMatrix.h"
#include "compiler/codegen/TensorMaps.h"
#include "compiler/layout/CopyOutBuffer.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

constexpr int64_t tallestBox = 256;

SharedType bufferOf(AccessOp copy) {
  if (auto in = dyn_cast<CopyInOp>(*copy))
    return in.getBuffer().getType();
  return copyOutBuffer(copy.getTileType());
}

/// How two blocks share a multicast. Otherwise each takes half of every panel's rows.
bool halvesByPanels(SharedType buffer) {
  return buffer.getBytes() / buffer.getPanelBytes() % 2 == 0;
}

/// The tensor's axis that the span along a tile axis indexes.
int sourceAxis(AccessOp copy, int64_t tileAxis) {
  return llvm::find(copy.getAlong(), tileAxis) - copy.getAlong().begin();
}

/// The corner of the tile, innermost axis first. The engine takes 32 bits; an index that needs more
/// becomes one that is as surely outside the tensor.
Regs cornerOf(Emitter &e, AccessOp copy) {
  Regs corner;
  for (int axis : planTensorMap(copy).axes) {
    Value index = copy.getIndices()[axis];
    Reg word = e.CreateTrunc(e.scalar(index), e.getInt32Ty());
    Reg fits = e.facts.fitsInt32(index)
                   ? e.getTrue()
                   : e.CreateICmpEQ(e.CreateSExt(word, e.getInt64Ty()), e.scalar(index));
    corner.push_back(e.choose(fits, word, e.i32(INT32_MIN)));
  }
  return corner;
}

/// Whether a span's limit falls inside both the tile and the tensor.
Reg isCut(Emitter &e, AccessOp copy) {
  Reg cut = e.getFalse();
  for (auto [axis, index] : llvm::enumerate(copy.getAxisIndices())) {
    if (!mayCut(copy, axis, e.facts))
      continue;
    Reg limit = e.scalar(index.limit);
    Reg end = e.add(e.scalar(index.index), shapeOf(copy.getTileType())[index.along]);
    cut = e.CreateOr(e.less(limit, e.least(end, e.scalar(tensorOf(copy).getExtents()[axis]))), cut);
  }
  return cut;
}

/// With `multicast`, only this block's half of the boxes, for both blocks.
void issueLoads(Emitter &e, CopyInOp op, Reg barrier, bool multicast) {
  SharedType buffer = op.getBuffer().getType();
  std::vector<int> box = planTensorMap(op).box;
  Regs corner = cornerOf(e, op);
  Reg base = e.scalar(op.getBuffer());
  int64_t columns = buffer.getExtent(buffer.getInner());
  int64_t rows = buffer.getExtent(buffer.getOuter());
  if (multicast && halvesByPanels(buffer)) {
    corner[0] = e.add(corner[0], e.times(e.clusterRank(), columns /= 2));
    base = e.add(base, e.times(e.clusterRank(), buffer.getBytes() / 2));
  } else if (multicast) {
    corner[1] = e.add(corner[1], e.times(e.clusterRank(), rows /= 2));
    base = e.add(base, e.times(e.clusterRank(), rows * buffer.getSwizzle()));
  }
  std::string text =
      formatv("cp.async.bulk.tensor.{0}d.shared::cluster.global.mbarrier::complete_tx::bytes{1} "
              "[$0], [$1, {2}], [$2]{3};",
              corner.size(), multicast ? ".multicast::cluster" : "",
              e.operandList(3, corner.size()), multicast ? ", 3" : "");
  for (int64_t column = 0; column < columns; column += box[0])
    for (int64_t row = 0; row < rows; row += box[1]) {
      int64_t offset = column / box[0] * buffer.getPanelBytes() + row * buffer.getSwizzle();
      Regs operands{e.add(base, offset), e.tensorMaps[op], barrier, e.add(corner[0], column),
                    e.add(corner[1], row)};
      operands.append(corner.begin() + 2, corner.end());
      e.ptx(text, operands);
    }
}

/// Zeroes what the engine brought from beyond the spans' limits. It could be NaN, which no mask on
/// the other operand would remove from a product.
void clearBeyondLimits(Emitter &e, CopyInOp op) {
  SharedType buffer = op.getBuffer().getType();
  int64_t inner = buffer.getInner();
  int64_t outer = buffer.getOuter();
  Addressing spans(e, op, Addressing::tensorOperand(e, op), Layout({{}, {}}), {e.i32(0), e.i32(0)});
  Reg base = e.scalar(op.getBuffer());
  if (mayCut(op, sourceAxis(op, outer), e.facts)) {
    Reg first = e.add(e.times(spans.end(outer), buffer.getSwizzle()), e.times(e.lane, vectorBytes));
    e.countUp(first, e.i32(buffer.getPanelBytes()), warpSize * vectorBytes, [&](Reg offset) {
      for (int64_t panel = 0; panel < buffer.getBytes(); panel += buffer.getPanelBytes())
        e.store(Space::Shared, {e.add(base, offset), panel}, Regs(4, e.i32(0)), e.getTrue());
    });
  }
  if (mayCut(op, sourceAxis(op, inner), e.facts))
    e.countUp(e.lane, spans.end(outer), warpSize, [&](Reg row) {
      e.countUp(spans.end(inner), e.i32(buffer.getExtent(inner)), 1, [&](Reg column) {
        SharedMatrix element(e, op.getBuffer(), inner ? Regs{row, column} : Regs{column, row});
        e.store(Space::Shared, element.address({0, 0}), e.zero(dtypeOf(buffer)), e.getTrue());
      });
    });
}

/// The engine stores only from a corner inside the tensor, and knows no limit but the tensor's.
Reg engineCanStore(Emitter &e, CopyOutOp op) {
  Reg can = e.CreateNot(isCut(e, op));
  ArrayRef<int64_t> shape = shapeOf(op.getValue());
  for (auto [index, extentValue] : llvm::zip(op.getAxisIndices(), tensorOf(op).getExtents())) {
    Reg start = e.scalar(index.index);
    Reg extent = e.scalar(extentValue);
    int64_t size = index.isSpan() ? shape[index.along] : 1;
    can = e.both(can, e.CreateICmpULT(start, e.least(extent, e.i64(INT32_MAX - size))));
  }
  return can;
}

/// The warp's lanes write out one buffer, whose corner in the tile is `corner`.
void storeByLanes(Emitter &e, CopyOutOp op, SharedType buffer, Reg base, ArrayRef<Reg> corner) {
  int64_t columns = buffer.getColumns();
  e.countUp(e.lane, e.i32(copyOutRows * columns), warpSize, [&](Reg element) {
    Regs at{e.quotient(element, columns), e.remainder(element, columns)};
    Reg value =
        e.load(Space::Shared, SharedMatrix(e, buffer, base, at).address({0, 0}), dtypeOf(buffer));
    // The coordinates may be any of the tile's, as under a layout that has all of them in threads.
    ArrayRef<int64_t> shape = shapeOf(op.getValue());
    Layout anywhere({{{Level::Lane, shape[0]}}, {{Level::Lane, shape[1]}}});
    Addressing tensor(e, op, Addressing::tensorOperand(e, op), anywhere,
                      {e.add(corner[0], at[0]), e.add(corner[1], at[1])});
    e.store(Space::Global, tensor.address({0, 0}), value, tensor.inBounds({0, 0}));
  });
}

} // namespace

TensorMapPlan planTensorMap(AccessOp copy) {
  SharedType buffer = bufferOf(copy);
  int64_t rows = buffer.getExtent(buffer.getOuter());
  if (auto in = dyn_cast<CopyInOp>(*copy); in && in.getMulticast() && !halvesByPanels(buffer))
    rows /= 2;
  int64_t height = std::min(rows, tallestBox);
  while (rows % height)
    height -= SharedType::swizzleRows;
  TensorMapPlan plan{{sourceAxis(copy, buffer.getInner()), sourceAxis(copy, buffer.getOuter())},
                     {static_cast<int>(buffer.getPanelWidth()), static_cast<int>(height)},
                     static_cast<int>(buffer.getSwizzle())};
  for (int axis = static_cast<int>(copy.getAlong().size()) - 1; axis >= 0; --axis)
    if (copy.getAlong()[axis] < 0) {
      plan.axes.push_back(axis);
      plan.box.push_back(1);
    }
  return plan;
}

Reg copyByEngine(Emitter &e, CopyInOp op, Reg full, Reg edge, Reg edgePhase) {
  Reg bytes = e.i32(op.getBuffer().getType().getBytes());
  auto whole = [&] {
    e.when(e.elect(), [&] {
      e.ptx("mbarrier.expect_tx.relaxed.cta.shared.b64 [$0], $1;", {full, bytes});
      issueLoads(e, op, full, op.getMulticast());
    });
    return Regs();
  };
  auto cut = [&] {
    e.when(e.elect(), [&] {
      e.ptx("mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;", {edge, bytes});
      issueLoads(e, op, edge, /*multicast=*/false);
    });
    Reg phase = e.CreateLoad(e.getInt32Ty(), edgePhase);
    waitForPhase(e, edge, phase);
    e.CreateStore(e.CreateXor(phase, 1), edgePhase);
    clearBeyondLimits(e, op);
    e.fenceAsyncProxy();
    return Regs();
  };
  Reg clears = isCut(e, op);
  e.branch(clears, cut, whole);
  return clears;
}

void lower(Emitter &e, CopyOutOp op) {
  remark(op) << "stored by TMA";
  const Layout &layout = layoutOf(op.getValue());
  SharedType buffer = copyOutBuffer(op.getValue().getType());
  int64_t columns = buffer.getColumns();
  Layout piece({{{Level::Lane, 8, 4}, {Level::Register, 2}},
                {{Level::Register, 2}, {Level::Lane, 4}, {Level::Register, columns / 8}}});
  Regs warpCorner = e.threadOffsets(layout, Level::Warp);
  Reg buffers = e.add(e.sharedOf(op), e.times(e.role.warp, 2 * copyOutBufferBytes));
  Regs tileCorner = cornerOf(e, op);
  Reg byEngine = engineCanStore(e, op);

  auto storePiece = [&](const Coordinates &origin, int64_t number) {
    Reg base = e.add(buffers, number % 2 * copyOutBufferBytes);
    // The first piece may follow another store's last, in either buffer.
    if (number != 1) {
      e.ptx(formatv("cp.async.bulk.wait_group.read {0};", number ? 1 : 0));
      e.syncWarp();
    }
    Regs values;
    for (const Coordinates &offsets : piece.registerOffsets())
      values.push_back(e.at(op.getValue(), {origin[0] + offsets[0], origin[1] + offsets[1]}));
    SharedMatrix(e, buffer, base, {e.i32(0), e.i32(0)})
        .write(piece, {copyOutRows, columns}, values, e.getTrue());
    e.fenceAsyncProxy();
    e.syncWarp();

    Regs corner{e.add(warpCorner[0], origin[0]), e.add(warpCorner[1], origin[1])};
    e.when(e.CreateNot(byEngine), [&] { storeByLanes(e, op, buffer, base, corner); });
    e.when(e.both(byEngine, e.elect()), [&] {
      Regs operands{e.tensorMaps[op], base, e.add(tileCorner[0], corner[1]),
                    e.add(tileCorner[1], corner[0])};
      operands.append(tileCorner.begin() + 2, tileCorner.end());
      e.ptx(formatv("cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group [$0, {1}], [$1];",
                    tileCorner.size(), e.operandList(2, tileCorner.size())),
            operands);
      e.ptx("cp.async.bulk.commit_group;");
    });
  };
  e.when(e.isOwner(layout), [&] {
    int64_t number = 0;
    for (const Coordinates &origin : layout.registerOffsets())
      if (origin[0] % copyOutRows == 0 && origin[1] % columns == 0)
        storePiece(origin, number++);
  });
}

} // namespace tile
