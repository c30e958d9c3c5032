#include "compiler/layout/Scratch.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/layout/RingMemory.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

constexpr int64_t largestRound = 32 * 1024;
/// All 32 banks, once.
constexpr int64_t bankRowBytes = 128;
/// Among more, vectors from shared memory cost less than a shuffle for each element.
constexpr int64_t mostSharingLanes = 4;

Staging stage(Type type, bool padRows) {
  ArrayRef<int64_t> shape = shapeOf(type);
  int64_t bytes = byteWidth(dtypeOf(type));
  Staging staging{Shape(shape.size()), 1};
  for (size_t axis = shape.size(); axis-- > 0;) {
    staging.strides[axis] = staging.elements;
    staging.elements *= shape[axis];
    // Otherwise a column would lie in one bank.
    if (padRows && axis > 0 && axis + 1 == shape.size() && shape[axis] * bytes % bankRowBytes == 0)
      staging.elements += vectorBytes / bytes;
  }
  staging.elementsPerRound = std::min(staging.elements, largestRound / bytes);
  return staging;
}

/// Each warp digit, with the distance along its axis from one of its values to the next.
std::vector<std::tuple<int, int64_t, int64_t, int64_t>> warpDigits(const Layout &layout) {
  std::vector<std::tuple<int, int64_t, int64_t, int64_t>> list;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    int64_t weight = 1;
    for (const Digit &digit : layout.digits(axis)) {
      if (digit.level == Level::Warp)
        list.emplace_back(axis, weight, digit.size, digit.stride);
      weight *= digit.size;
    }
  }
  return list;
}

Staging stageConversion(ConvertOp op) {
  Staging staging = stage(op.getType(), /*padRows=*/true);
  const Layout &to = layoutOf(op.getType());
  Settings settings(op);
  staging.staysInWarp = staging.elements == staging.elementsPerRound && settings.cluster() == 1 &&
                        to.count(Level::Warp) == settings.warpsAt(op) &&
                        warpDigits(to) == warpDigits(layoutOf(op.getSource())) && loopDepth(op) > 0;
  return staging;
}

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

bool joinsPairsInQuads(ConvertOp op) {
  const Layout &from = layoutOf(op.getSource());
  if (byteWidth(dtypeOf(op)) != 1 || !isAccumulatorShaped(from) || from.digits(1).size() != 3)
    return false;
  Digit rest = from.digits(1)[2];
  return rest.level == Level::Register && rest.size % 2 == 0 &&
         layoutOf(op) ==
             from.withDigits(
                 1, {{Level::Register, 4}, {Level::Lane, 4}, {Level::Register, rest.size / 2}});
}

int64_t sharingLanes(ConvertOp op) {
  const Layout &from = layoutOf(op.getSource());
  const Layout &to = layoutOf(op);
  int64_t bits = from.laneBits() & ~to.laneBits();
  bool areFew = to.registers() <= mostSharingLanes * from.registers();
  return areFew && from.sharedAmongLanes(bits) == to ? bits : 0;
}

std::optional<Staging> stagingOf(Operation *op) {
  if (auto convert = dyn_cast<ConvertOp>(op))
    return joinsPairsInQuads(convert) || sharingLanes(convert)
               ? std::nullopt
               : std::optional(stageConversion(convert));
  if (isa<ConcatOp>(op))
    return stage(op->getResult(0).getType(), /*padRows=*/true);
  if (auto extract = dyn_cast<ExtractOp>(op))
    return stage(extract.getSource().getType(), /*padRows=*/true);
  if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    ArrayRef<int64_t> from = shapeOf(reshape.getSource());
    ArrayRef<int64_t> to = shapeOf(reshape.getType());
    if (layoutOf(reshape.getType()).reshaped(to, from) == layoutOf(reshape.getSource()))
      return std::nullopt;
    return stage(reshape.getType(), /*padRows=*/false);
  }
  // Another block may change a value while it is read, and threads that then disagreed about a
  // branch would wait for each other for ever.
  auto load = dyn_cast<LoadOp>(op);
  bool mayChange = load && (shapeOf(load.getType()).empty() || op->hasAttr(steersAttribute)) &&
                   !isUnchanging(tensorOf(load));
  if ((mayChange || isa<AtomicOp>(op)) && !op->use_empty() &&
      isReplicated(op, layoutOf(op->getResult(0))))
    return stage(op->getResult(0).getType(), /*padRows=*/false);
  return std::nullopt;
}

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

SharedType copyOutBuffer(Type tile) {
  // The columns that follow one another within a warp.
  int64_t run = 1;
  for (const Digit &digit : layoutOf(tile).digits(1)) {
    if (digit.level >= Level::Warp)
      break;
    run *= digit.size;
  }
  int64_t bytes = byteWidth(dtypeOf(tile));
  int64_t swizzle = std::gcd(run * bytes, copyOutBufferBytes / copyOutRows);
  if (swizzle < 32 || swizzle / bytes < 8)
    return {};
  return SharedType::get(tile.getContext(), copyOutRows, swizzle / bytes,
                         elementType(tile.getContext(), dtypeOf(tile)), /*inner=*/1, swizzle);
}

int64_t scratchBytes(Operation *op) {
  if (std::optional<Staging> staging = stagingOf(op))
    return staging->elementsPerRound * byteWidth(dtypeOf(op->getResult(0)));
  if (auto staged = dyn_cast<ToSharedOp>(op))
    return staged.getType().getBytes();
  FoldScratch scratch = planFold(op);
  return scratch.bytes + (scratch.received.empty() ? 0 : barrierBytes);
}

} // namespace tile
