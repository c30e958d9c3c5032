#include "compiler/layout/Staging.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/LayoutRules.h"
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

std::optional<Layout> withPairsTraded(const Layout &layout, int64_t lanes) {
  if (!isAccumulatorShaped(layout) ||
      !layout.startsWith(1, {{Level::Register, 2}, {Level::Lane, 4}, {Level::Register, lanes}}))
    return std::nullopt;
  Digits digits = layout.digits(1);
  digits[0].size *= lanes;
  digits[1] = {Level::Lane, lanes};
  digits[2].size /= lanes;
  digits.insert(digits.begin() + 1, {Level::Lane, 4 / lanes, lanes});
  return layout.withDigits(1, digits);
}

int64_t tradingLanes(ConvertOp op) {
  const Layout &from = layoutOf(op.getSource());
  const Layout &to = layoutOf(op);
  for (int64_t lanes : tradingLaneCounts)
    if (withPairsTraded(from, lanes) == to || withPairsTraded(to, lanes) == from)
      return lanes;
  return 0;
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
    return joinsPairsInQuads(convert) || tradingLanes(convert) || sharingLanes(convert)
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

} // namespace tile
