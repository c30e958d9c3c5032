#include "compiler/schedule/MmaPlan.h"

using namespace mlir;
using llvm::alignTo;
using llvm::divideCeil;

namespace tile {
namespace {

constexpr int64_t warpRows = 16;
constexpr int64_t groupRows = warpRows * warpsPerGroup;
/// A thread of the plain unit holds columns in runs of four, and a warp is four lanes by eight.
constexpr int64_t fmaRun = 4;
constexpr int64_t fmaLaneRows = 4;
constexpr int64_t fmaLaneColumns = warpSize / fmaLaneRows;

int64_t largestDivisor(int64_t number, int64_t atMost) {
  int64_t divisor = std::clamp<int64_t>(atMost, 1, number);
  while (number % divisor)
    --divisor;
  return divisor;
}

int64_t widestInstruction(ArrayRef<int64_t> shape, int64_t warps, bool promote) {
  int64_t registers = consumerRegisters(warps, warpsPerGroup, drivingRegisters);
  int64_t widest = registers >= 200 ? 256 : registers >= 96 ? 128 : 64;
  // Promotion needs the registers of a second accumulator, for one instruction at a time.
  int64_t heldColumns = divideCeil(shape[0] * shape[1], warps * warpRows);
  return promote ? std::clamp(widest * 3 / 2 - heldColumns, widest / 2, widest) : widest;
}

int64_t rowsOfWarp(MmaUnit unit) { return unit == MmaUnit::Fma ? fmaLaneRows : warpRows; }

Digits rowDigits(const MmaPlan &plan) {
  Digit warps{Level::Warp, plan.warpsM};
  Digit rest{Level::Register, plan.paddedM() / (rowsOfWarp(plan.unit) * plan.warpsM)};
  if (plan.unit == MmaUnit::Fma)
    return {{Level::Lane, fmaLaneRows, fmaLaneColumns}, warps, rest};
  return {{Level::Lane, 8, 4}, {Level::Register, 2}, warps, rest};
}

/// A tensor core wants four bytes of the summed axis in each of four neighbouring lanes.
Digits depthDigits(const MmaPlan &plan, int64_t depth) {
  if (plan.unit == MmaUnit::Fma)
    return {{Level::Register, depth}};
  int64_t run = 4 / byteWidth(plan.operand);
  return {{Level::Register, run}, {Level::Lane, 4}, {Level::Register, depth / (4 * run)}};
}

Digits columnDigits(const MmaPlan &plan, Digits first) {
  first.push_back({Level::Register, plan.warpColumns() / Layout({first}).paddedExtent(0)});
  first.push_back({Level::Warp, plan.warpsN, plan.warpsM});
  return first;
}

} // namespace

bool needsPromotion(MmaOp op) {
  return isFp8(dtypeOf(op.getA())) && !op.getFast() &&
         (op.getAcc() || shapeOf(op.getA())[1] > promotionDepth);
}

bool suitsWgmma(MmaOp op) {
  DType operand = dtypeOf(op.getA());
  return Settings(op).target().wgmma && operand != DType::F32 && operand != DType::F64 &&
         shapeOf(op.getType())[0] > groupRows / 2;
}

MmaPlan MmaPlan::choose(MmaOp op, int64_t warps, bool chained) {
  DType operand = dtypeOf(op.getA());
  ArrayRef<int64_t> shape = shapeOf(op.getType());
  MmaPlan plan{MmaUnit::Sync, operand, shape[0], shape[1], shapeOf(op.getA())[1]};
  plan.widest = widestInstruction(shape, warps, needsPromotion(op));
  if (operand == DType::F32 || operand == DType::F64)
    plan.unit = MmaUnit::Fma;
  if (suitsWgmma(op) && warps % warpsPerGroup == 0) {
    plan.unit = MmaUnit::Wgmma;
    int64_t groups = largestDivisor(warps / warpsPerGroup, divideCeil(plan.m, groupRows));
    plan.warpsM = groups * warpsPerGroup;
  } else {
    plan.warpsM = largestDivisor(warps, divideCeil(plan.m, rowsOfWarp(plan.unit)));
    // Each warp reads its rows and its columns from shared memory, so a square is cheapest.
    while (!chained && plan.warpsM % 2 == 0 &&
           plan.n / (warps / plan.warpsM) > 2 * plan.m / plan.warpsM)
      plan.warpsM /= 2;
  }
  int64_t narrowest = plan.unit == MmaUnit::Wgmma ? 16 : plan.stepN();
  plan.warpsN = largestDivisor(warps / plan.warpsM, plan.n / narrowest);
  return plan;
}

MmaPlan MmaPlan::of(MmaStartOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getType());
  return {op.getUnit(),
          dtypeOf(op.getA()),
          shape[0],
          shape[1],
          static_cast<int64_t>(op.getDepth()),
          static_cast<int64_t>(op.getWarpsM()),
          static_cast<int64_t>(op.getWarpsN()),
          widestInstruction(shape, Settings(op).warps(), op.getPromote())};
}

int64_t MmaPlan::stepN() const {
  if (unit != MmaUnit::Wgmma)
    return unit == MmaUnit::Sync ? 8 : fmaRun * fmaLaneColumns;
  // Sixteen suits every operand type, and makes a row of the narrowest panel.
  int64_t columns = divideCeil(n, warpsN);
  return alignTo(divideCeil(columns, divideCeil(columns, widest)), 16);
}

int64_t MmaPlan::stepK() const { return (unit == MmaUnit::Fma ? 16 : 32) / byteWidth(operand); }

int64_t MmaPlan::warpColumns() const { return alignTo(divideCeil(n, warpsN), stepN()); }

int64_t MmaPlan::paddedM() const { return alignTo(m, rowsOfWarp(unit) * warpsM); }

Layout MmaPlan::accumulatorLayout() const {
  if (unit == MmaUnit::Fma)
    return Layout({rowDigits(*this), columnDigits(*this, {{Level::Register, fmaRun},
                                                          {Level::Lane, fmaLaneColumns}})});
  return Layout({rowDigits(*this), columnDigits(*this, {{Level::Register, 2}, {Level::Lane, 4}})});
}

Layout MmaPlan::leftLayout(int64_t depth) const {
  return Layout({rowDigits(*this), depthDigits(*this, depth)});
}

Layout MmaPlan::rightLayout(int64_t depth) const {
  if (unit == MmaUnit::Fma)
    return accumulatorLayout().withDigits(0, depthDigits(*this, depth));
  return Layout({depthDigits(*this, depth), columnDigits(*this, {{Level::Lane, 8, 4}})});
}

} // namespace tile
