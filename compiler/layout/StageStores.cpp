// An accumulator's layout gives each thread only two neighbouring elements, which is a poor way to
// write memory. Its stores go through shared memory and the copy engine, while the warp moves on.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/layout/Scratch.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

/// Whether no two trips of the loop write one element.
bool writesApart(StoreOp store, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && llvm::any_of(store.getAxisIndices(), [&](const AxisIndex &index) {
           int64_t size = index.isSpan() ? shapeOf(store.getValue())[index.along] : 1;
           return index.index == loop.getInductionVar() && constantIntOf(loop.getStep()) >= size;
         });
}

StringRef whyNotStaged(StoreOp store, ScalarFacts &facts) {
  if (StringRef reason = whyNotTma(store, facts); !reason.empty())
    return reason;
  Type type = store.getValue().getType();
  const Layout &layout = layoutOf(type);
  if (contiguousAxis(store) != 1)
    return "the tile's rows are not contiguous in memory";
  if (layout.paddedExtent(0) != shapeOf(type)[0] || layout.paddedExtent(1) != shapeOf(type)[1] ||
      dtypeOf(type) == DType::Bool || !copyOutBuffer(type))
    return "the tile does not divide into whole boxes";
  bool ordered = tensorOf(store).getMayOverlap() || !tensorOf(store)->hasOneUse();
  for (Operation *outer = store->getParentOp(); outer; outer = outer->getParentOp())
    ordered |= isLoop(outer) && !isPointLoop(outer) && !writesApart(store, outer);
  if (ordered)
    return "the store must keep its order with other accesses";
  return {};
}

} // namespace

LogicalResult stageStores(KernelOp kernel) {
  if (Settings(kernel).teams() > 1)
    return success();
  ScalarFacts facts;
  kernel.walk([&](StoreOp store) {
    if (!isAccumulatorShaped(layoutOf(store.getValue())))
      return;
    if (StringRef reason = whyNotStaged(store, facts); !reason.empty()) {
      remark(store) << "no TMA, because " << reason;
      return;
    }
    OpBuilder builder(store);
    CopyOutOp::create(builder, store.getLoc(), store.getSource(), store.getIndices(),
                      store.getLimits(), store.getAlong(), Value(), store.getValue());
    store.erase();
  });
  return success();
}

} // namespace tile
