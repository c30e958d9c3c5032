// In an accumulator's layout a thread holds two neighbouring elements, so an access by threads
// would cover half a sector of a 16-bit row. Neighbouring lanes trade their pairs before a store,
// or after a load, and then each moves a whole vector.
#include "compiler/layout/LengthenRuns.h"
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/layout/Staging.h"

using namespace mlir;

namespace tile {
namespace {

/// Null for a load.
OpOperand *writtenValue(Operation *access) {
  if (auto atomic = dyn_cast<AtomicOp>(access))
    return &atomic.getValueMutable();
  auto store = dyn_cast<StoreOp>(access);
  return store ? &store.getValueMutable() : nullptr;
}

std::optional<Layout> longestRuns(AccessOp access, ScalarFacts &facts) {
  const Layout &layout = layoutOf(access.getTileType());
  // The pairs of wider elements fill sectors as they are.
  if (!isAccumulatorShaped(layout) || contiguousAxis(access) != 1 ||
      byteWidth(dtypeOf(access.getTileType())) > 2)
    return std::nullopt;
  // A mask or a pad that is the same along a row suits both layouts.
  for (OpOperand &operand : access->getOpOperands())
    if (isTileType(operand.get().getType()) && shapeOf(operand.get())[1] != 1 &&
        &operand != writtenValue(access))
      return std::nullopt;
  for (int64_t lanes : tradingLaneCounts)
    if (std::optional<Layout> traded = withPairsTraded(layout, lanes);
        traded && traded->contiguous(1) <= alignedElements(access, facts))
      return traded;
  return std::nullopt;
}

/// The conversion waits for the load, so it comes as late as it can.
void convertBack(LoadOp load, Type wanted) {
  auto users = llvm::map_to_vector(load->getUsers(), [&](Operation *user) {
    return load->getBlock()->findAncestorOpInBlock(*user);
  });
  OpBuilder builder(std::ranges::min(users, std::mem_fn(&Operation::isBeforeInBlock)));
  auto back = ConvertOp::create(builder, load.getLoc(), wanted, load);
  load.getResult().replaceAllUsesExcept(back, back);
}

} // namespace

void lengthenRunsOf(AccessOp access, ScalarFacts &facts) {
  std::optional<Layout> layout = longestRuns(access, facts);
  if (!layout)
    return;
  Type before = access.getTileType();
  Type after = withLayout(before, *layout);
  if (OpOperand *value = writtenValue(access)) {
    OpBuilder builder(access);
    value->assign(ConvertOp::create(builder, access.getLoc(), after, value->get()));
    if (isa<AtomicOp>(access))
      access->getResult(0).setType(after);
  } else if (!access->use_empty()) {
    access->getResult(0).setType(after);
    convertBack(cast<LoadOp>(access.getOperation()), before);
  }
}

LogicalResult lengthenRuns(KernelOp kernel) {
  ScalarFacts facts;
  kernel.walk([&](AccessOp access) {
    if (isa<LoadOp, StoreOp, AtomicOp>(access.getOperation()) && takesVectors(access))
      lengthenRunsOf(access, facts);
  });
  return success();
}

} // namespace tile
