#include "compiler/layout/FoldPlan.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/RingMemory.h"
#include "compiler/layout/Scratch.h"
#include "compiler/target/Target.h"

using namespace mlir;

namespace tile {
namespace {

int64_t paddedElements(const Layout &layout) {
  int64_t elements = 1;
  for (int axis = 0; axis < layout.rank(); ++axis)
    elements *= layout.paddedExtent(axis);
  return elements;
}

struct FoldScratch {
  int64_t bytes = 0;
  /// What each block receives in each exchange between blocks.
  SmallVector<int64_t> received;
};

FoldScratch planFold(Operation *op, int axis, bool commutative) {
  Layout layout = layoutOf(op->getOperand(0));
  FoldScratch scratch;
  while (!layout.digits(axis).empty()) {
    int digit = nextFoldDigit(layout, axis, commutative);
    Level level = layout.digits(axis)[digit].level;
    if (level == Level::Block)
      scratch.received.push_back(0);
    for (Type type : op->getResultTypes()) {
      if (level >= Level::Warp)
        scratch.bytes += exchangeBytes(layout, dtypeOf(type));
      if (level == Level::Block)
        scratch.received.back() += paddedElements(layout) * byteWidth(dtypeOf(type));
    }
    layout = layout.withoutDigit(axis, digit);
  }
  return scratch;
}

FoldScratch planFold(Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return planFold(op, reduce.getAxis(), reduce.getCommutative());
  if (auto scan = dyn_cast<ScanOp>(op))
    return planFold(op, scan.getAxis(), /*commutative=*/false);
  return {};
}

} // namespace

int nextFoldDigit(const Layout &layout, int axis, bool commutative) {
  const Digits &digits = layout.digits(axis);
  return commutative ? std::ranges::min_element(digits, {}, &Digit::level) - digits.begin() : 0;
}

int64_t exchangeBytes(const Layout &layout, DType type) {
  return llvm::alignTo(paddedElements(layout) * byteWidth(type), vectorBytes);
}

std::optional<Mailbox> mailboxOf(Operation *op) {
  FoldScratch scratch = planFold(op);
  if (scratch.received.size() != 1 || !op->hasAttr(freshAttribute) || loopDepth(op) > 0 ||
      llvm::any_of(op->getResultTypes(), [](Type type) { return byteWidth(dtypeOf(type)) < 4; }))
    return std::nullopt;
  return Mailbox{scratch.bytes, scratch.received[0]};
}

int64_t foldBytes(Operation *op) {
  FoldScratch scratch = planFold(op);
  return scratch.bytes + (scratch.received.empty() ? 0 : barrierBytes);
}

} // namespace tile
