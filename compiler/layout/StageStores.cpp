// An accumulator's layout gives each thread only two neighbouring elements, which is a poor way to
// write memory. Its stores go through shared memory and the copy engine, while the warp moves on.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/CopyOutBuffer.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/schedule/EngineAccess.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

int64_t sizeAlong(StoreOp store, const AxisIndex &index) {
  return index.isSpan() ? shapeOf(store.getValue())[index.along] : 1;
}

/// Whether no two trips of the loop write one element.
bool writesApart(StoreOp store, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && llvm::any_of(store.getAxisIndices(), [&](const AxisIndex &index) {
           return index.index == loop.getInductionVar() &&
                  constantIntOf(loop.getStep()) >= sizeAlong(store, index);
         });
}

/// Whether the other op is a store beside this one, a constant distance away.
bool writesBeside(StoreOp store, Operation *op) {
  auto other = dyn_cast<StoreOp>(op);
  if (!other || !hasOnlySpans(other))
    return false;
  return llvm::any_of(llvm::zip(store.getAxisIndices(), other.getAxisIndices()), [&](auto pair) {
    auto [own, theirs] = pair;
    auto [base, offset] = withoutConstants(own.index);
    auto [otherBase, otherOffset] = withoutConstants(theirs.index);
    return base == otherBase &&
           otherOffset - offset >= static_cast<uint64_t>(sizeAlong(store, own)) &&
           offset - otherOffset >= static_cast<uint64_t>(sizeAlong(other, theirs));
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
  TensorOp tensor = tensorOf(store);
  bool ordered = tensor.getMayOverlap() || llvm::any_of(tensor->getUsers(), [&](Operation *user) {
                   return user != store && !writesBeside(store, user);
                 });
  for (Operation *outer = store->getParentOp(); outer; outer = outer->getParentOp())
    ordered |=
        isLoop(outer) && !isPointLoop(outer) && !(tensor->hasOneUse() && writesApart(store, outer));
  if (ordered)
    return "the store must keep its order with other accesses";
  return {};
}

} // namespace

LogicalResult stageStores(KernelOp kernel) {
  if (Settings(kernel).teams() > 1)
    return success();
  ScalarFacts facts;
  SmallVector<StoreOp> staged;
  kernel.walk([&](StoreOp store) {
    if (!isAccumulatorShaped(layoutOf(store.getValue())))
      return;
    if (StringRef reason = whyNotStaged(store, facts); !reason.empty())
      remark(store) << "no TMA, because " << reason;
    else
      staged.push_back(store);
  });
  for (StoreOp store : staged) {
    OpBuilder builder(store);
    CopyOutOp::create(builder, store.getLoc(), store.getSource(), store.getIndices(),
                      store.getLimits(), store.getAlong(), Value(), store.getValue());
    store.erase();
  }
  return success();
}

} // namespace tile
