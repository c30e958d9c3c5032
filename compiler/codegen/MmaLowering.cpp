// Products that a warp does by itself: with `mma.sync`, or with plain multiply-adds.
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/SharedMatrix.h"
#include "compiler/schedule/MmaPlan.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

Reg wordAt(Emitter &e, const Layout &layout, const Regs &values, DType type, const Coordinates &at,
           int64_t axis) {
  return e.pack(llvm::map_to_vector(neighbours(at, axis, 4 / byteWidth(type)),
                                    [&](auto &one) { return values[layout.registerAt(one)]; }))[0];
}

/// Adds one step of the sum, from `k`, to `sums`.
void syncStep(Emitter &e, MmaStartOp op, const Regs &heldLeft, int64_t k, Regs &sums) {
  MmaPlan plan = MmaPlan::of(op);
  int64_t step = plan.stepK();
  bool leftIsHeld = !heldLeft.empty();
  Layout leftLayout = plan.leftLayout(leftIsHeld ? plan.paddedK() : step);
  Regs left = leftIsHeld ? heldLeft : SharedMatrix(e, op.getA()).read(leftLayout, {0, k});
  Layout rightLayout = plan.rightLayout(step);
  Regs right = SharedMatrix(e, op.getB()).read(rightLayout, {k, 0});

  DType rightType = dtypeOf(op.getB());
  StringRef sumType = isFloat(rightType) ? "f32" : "s32";
  std::string text =
      formatv("mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{3}.{1} {4}, {5}, {6}, {7};", step,
              sumType, mmaTypeName(plan.operand), mmaTypeName(rightType), e.operandList(0, 4),
              e.operandList(4, 4), e.operandList(8, 2), e.operandList(10, 4));
  const Layout &layout = layoutOf(op.getType());
  for (const Coordinates &corner : layout.registerOffsets()) {
    auto [row, column] = std::pair(corner[0], corner[1]);
    if (row % 16 != 0 || column % 8 != 0)
      continue;
    Regs operands = leftFragment(e, leftLayout, left, plan.operand, row, leftIsHeld ? k : 0);
    for (int64_t half : {int64_t{0}, step / 2})
      operands.push_back(wordAt(e, rightLayout, right, rightType, {half, column}, 0));
    SmallVector<int64_t, 4> numbers;
    for (int64_t i : {0, 1, 2, 3}) {
      numbers.push_back(layout.registerAt({row + i / 2 * 8, column + i % 2}));
      operands.push_back(op.getPromote() ? e.zero(DType::F32) : sums[numbers.back()]);
    }
    Regs results = e.ptx(text, SmallVector<llvm::Type *>(4, sums[0]->getType()), operands);
    for (auto [number, result] : llvm::zip(numbers, results))
      sums[number] = op.getPromote() ? e.CreateFAdd(sums[number], result) : result;
  }
}

Regs multiplyAdds(Emitter &e, MmaStartOp op, Regs sums) {
  MmaPlan plan = MmaPlan::of(op);
  int64_t step = plan.stepK();
  Layout leftLayout = plan.leftLayout(step);
  Layout rightLayout = plan.rightLayout(step);
  std::vector<Coordinates> elements = layoutOf(op.getType()).registerOffsets();
  sums.push_back(e.i32(0));
  sums = e.repeat(sums, [&](ArrayRef<Reg> values, Reg &again) {
    Reg k = values.back();
    Regs left = SharedMatrix(e, op.getA(), {e.i32(0), k}).read(leftLayout);
    Regs right = SharedMatrix(e, op.getB(), {k, e.i32(0)}).read(rightLayout);
    Regs next(values);
    for (int64_t i = 0; i < step; ++i)
      for (auto [at, sum] : llvm::zip(elements, next))
        sum = e.CreateFMA(left[leftLayout.registerAt({at[0], i})],
                          right[rightLayout.registerAt({i, at[1]})], sum);
    next.back() = e.add(k, step);
    again = e.less(next.back(), e.i32(plan.paddedK()));
    return next;
  });
  sums.pop_back();
  return sums;
}

} // namespace

StringRef mmaTypeName(DType type) { return type == DType::I8 ? "s8" : nameOf(type); }

Regs maskedLeftOperand(Emitter &e, MmaStartOp op) {
  if (!isTileType(op.getA().getType()))
    return {};
  const Layout &layout = layoutOf(op.getA());
  Regs thread = e.threadOffsets(layout);
  Regs values = e[op.getA()];
  for (auto [offsets, value] : llvm::zip(layout.registerOffsets(), values))
    value = e.choose(e.isInside(layout, thread, offsets, {INT32_MAX, shapeOf(op.getA())[1]}), value,
                     e.zero(dtypeOf(op.getA())));
  return values;
}

Regs leftFragment(Emitter &e, const Layout &layout, const Regs &left, DType type, int64_t row,
                  int64_t k) {
  Regs words;
  for (int64_t i : {0, 1, 2, 3})
    words.push_back(
        wordAt(e, layout, left, type, {row + i % 2 * 8, k + i / 2 * (16 / byteWidth(type))}, 1));
  return words;
}

void lower(Emitter &e, MmaStartOp op) {
  if (op.getUnit() == MmaUnit::Wgmma)
    return e.define(op, startWgmma(e, op));
  Regs sums = op.getAcc() ? e[op.getAcc()]
                          : Regs(layoutOf(op.getType()).registers(), e.zero(dtypeOf(op.getType())));
  if (op.getUnit() == MmaUnit::Fma)
    return e.define(op, multiplyAdds(e, op, sums));
  MmaPlan plan = MmaPlan::of(op);
  Regs left = maskedLeftOperand(e, op);
  for (int64_t k = 0; k < plan.paddedK(); k += plan.stepK())
    syncStep(e, op, left, k, sums);
  e.define(op, sums);
}

} // namespace tile
