// A span that starts between two vectors of an aligned tensor would be loaded an element at a time.
// The aligned spans on either side are loaded in its place, and each thread shifts its own runs.
// Spans that differ by a small constant, like the taps of a convolution, then share their loads.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Slice.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace tile {
namespace {

bool widen(LoadOp load, ScalarFacts &facts) {
  int64_t axis = contiguousAxis(load);
  int64_t bytes = byteWidth(dtypeOf(load));
  int64_t vector = vectorBytes / bytes;
  if (axis < 0 || tensorOf(load).getAlignment() < vectorBytes || !hasOnlySpans(load) ||
      load.getMask() || (load.getPad() && isTileType(load.getPad().getType())) || bytes > 4 ||
      dtypeOf(load) == DType::Bool || 2 * alignedElements(load, facts) >= vector ||
      layoutOf(load).contiguous(axis) % vector != 0 || shapeOf(load)[axis] % vector != 0)
    return false;
  SmallVector<AxisIndex> indices = load.getAxisIndices();
  Value &start = indices[tensorOf(load).getUnitAxis()].index;

  // The aligned spans reach a little further, where another grid point may be writing.
  Slice needs;
  needs.add(start);
  if (!isUnchanging(tensorOf(load)) &&
      llvm::any_of(needs.operations(), llvm::IsaPred<BlockIndexOp>))
    return false;

  TileBuilder builder(load);
  auto [base, offset] = withoutConstants(start);
  Value shift = builder.index(offset % vector);
  offset -= offset % vector;
  if (facts.divisor(base) < vector) {
    shift = builder.map(Fn::And, {start, builder.index(vector - 1)});
    base = builder.map(Fn::And, {start, builder.index(-vector)});
    offset = 0;
  }
  auto loadFrom = [&](uint64_t distance) -> Value {
    start = builder.map(Fn::Add, {base, builder.index(distance)});
    auto part =
        LoadOp::create(builder, load.getType(), load.getSource(), indices, Value(), load.getPad());
    part->setDiscardableAttrs(load->getDiscardableAttrDictionary());
    return part;
  };
  Value low = loadFrom(offset);
  Value high = loadFrom(offset + vector);
  load.replaceAllUsesWith(
      FunnelOp::create(builder, load.getType(), low, high, shift, axis).getResult());
  remark(load) << "put together from two aligned loads";
  load.erase();
  return true;
}

} // namespace

LogicalResult widenLoads(KernelOp kernel) {
  ScalarFacts facts;
  bool changed = false;
  kernel.walk([&](LoadOp load) { changed |= widen(load, facts); });
  IRRewriter rewriter(kernel.getContext());
  DominanceInfo dominance;
  if (changed)
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  return success();
}

} // namespace tile
