// ptxas moves no load across a barrier or a store, so a weight that is loaded after a reduction
// costs a second wait for memory. As far as there are registers to spare, later loads join the
// first.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/Scratch.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tile {
namespace {

/// For the largest tile and the loads that move, together.
constexpr int64_t registerBudget = 64;
constexpr size_t mostMoved = 32;

int64_t registersOf(LoadOp load) {
  const Layout &layout = layoutOf(load);
  int64_t axis = contiguousAxis(load);
  int64_t run = axis < 0 ? 1 : layout.contiguous(axis);
  return layout.registers() / run * llvm::divideCeil(run * byteWidth(dtypeOf(load)), 4);
}

/// Collects the op and the arithmetic behind `last` that it needs. False if it needs anything else.
bool collect(Operation *op, Operation *last, llvm::SetVector<Operation *> &moved) {
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (!source || source->getBlock() != last->getBlock() || !last->isBeforeInBlock(source))
      continue;
    if (!isa<ConstantOp, MapOp, IotaOp, BelowOp, BroadcastOp, ReshapeOp>(source) ||
        scratchBytes(source) > 0 || moved.size() > mostMoved)
      return false;
    if (moved.insert(source) && !collect(source, last, moved))
      return false;
  }
  moved.insert(op);
  return true;
}

void hoist(Block &block, int64_t spareRegisters) {
  Operation *last = nullptr;
  SmallVector<TensorOp> written;
  int64_t registers = 0;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isControlFlow(&op)) {
      last = nullptr;
      written.clear();
    } else if (isa<StoreOp, AtomicOp>(op) && last) {
      written.push_back(tensorOf(cast<AccessOp>(op)));
    }
    auto load = dyn_cast<LoadOp>(op);
    if (!load || scratchBytes(load) > 0)
      continue;
    llvm::SetVector<Operation *> moved;
    if (last &&
        (registers + registersOf(load) > spareRegisters || !collect(load, last, moved) ||
         llvm::any_of(written, [&](TensorOp other) { return mayAlias(other, tensorOf(load)); })))
      continue;
    registers += last ? registersOf(load) : 0;
    auto inOrder = moved.takeVector();
    llvm::sort(inOrder, std::mem_fn(&Operation::isBeforeInBlock));
    for (Operation *next : inOrder)
      next->moveAfter(std::exchange(last, next));
    last = load;
  }
}

} // namespace

LogicalResult hoistLoads(KernelOp kernel) {
  int64_t held = 0;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (isTileType(result.getType()))
        held = std::max(held, layoutOf(result).registers());
  });
  // A thread has a few registers for scalars, however large its tiles are.
  int64_t spare = std::max<int64_t>(registerBudget - held, 4);
  if (!holds<MmaStartOp>(kernel))
    kernel.walk([&](Block *block) { hoist(*block, spare); });
  return success();
}

} // namespace tile
