#include "compiler/layout/LayoutRules.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/schedule/MmaPlan.h"
#include "dialect/CoalescedLayout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tile {
namespace {

constexpr int64_t sectorBytes = 32;

/// Whether the operand's elements go to the same coordinates of the op's own tile.
bool isAligned(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<AccessOp>(op))
    return operand.getOperandNumber() != 0;
  return isa<MapOp, ExternOp, BroadcastOp, ReduceOp, ScanOp>(op);
}

AccessOp tensorAccess(Operation *op) {
  return isa<ExtractOp>(op) ? AccessOp() : dyn_cast<AccessOp>(op);
}

bool isCostly(Operation *op) {
  auto map = dyn_cast<MapOp>(op);
  return isa<ScanOp>(op) ||
         (map && llvm::is_contained({Fn::Exp, Fn::Exp2, Fn::Log, Fn::Log2, Fn::Log1p, Fn::Sqrt,
                                     Fn::Rsqrt, Fn::Pow, Fn::Sin, Fn::Cos, Fn::Tanh, Fn::Erf},
                                    map.getFn()));
}

} // namespace

ArrayRef<int64_t> workShape(Operation *op) {
  if (auto access = dyn_cast<AccessOp>(op))
    return shapeOf(access.getTileType());
  if (isa<ReduceOp>(op))
    return shapeOf(op->getOperand(0));
  return op->getNumResults() ? shapeOf(op->getResult(0)) : ArrayRef<int64_t>();
}

Layout resultLayout(Operation *op, const Layout &own) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce ? own.cleared(reduce.getAxis()) : own;
}

std::optional<Layout> operandLayout(OpOperand &operand, const Layout &own) {
  Operation *op = operand.getOwner();
  ArrayRef<int64_t> shape = shapeOf(operand.get());
  if (isAligned(operand)) {
    Layout layout = own;
    for (auto [axis, extent] : llvm::enumerate(workShape(op)))
      if (shape[axis] != extent)
        layout = layout.cleared(axis);
    return layout;
  }
  if (auto permute = dyn_cast<PermuteOp>(op))
    return own.permuted(invertPermutationVector(permute.getOrder()));
  if (isa<ReshapeOp>(op))
    return own.reshaped(workShape(op), shape);
  if (auto mma = dyn_cast<MmaStartOp>(op)) {
    MmaPlan plan = MmaPlan::of(mma);
    return &operand == &mma.getAMutable() ? plan.leftLayout(plan.paddedK()) : own;
  }
  return std::nullopt;
}

std::optional<Layout> layoutFromOperand(OpOperand &operand, const Layout &layout) {
  Operation *op = operand.getOwner();
  ArrayRef<int64_t> shape = shapeOf(operand.get());
  if (isAligned(operand) && shape == workShape(op))
    return layout;
  if (auto permute = dyn_cast<PermuteOp>(op))
    return layout.permuted(permute.getOrder());
  if (isa<ReshapeOp>(op))
    return layout.reshaped(shape, workShape(op));
  return std::nullopt;
}

Layout plainLayout(Operation *op, ArrayRef<int64_t> shape) {
  Settings settings(op);
  return coalescedLayout(shape, static_cast<int>(shape.size()) - 1, /*vector=*/4,
                         settings.warpsAt(op), settings.cluster());
}

Layout preferredLayout(Operation *op, ScalarFacts &facts) {
  if (auto mma = dyn_cast<MmaStartOp>(op))
    return MmaPlan::of(mma).accumulatorLayout();
  Shape shape(workShape(op));
  AccessOp access = tensorAccess(op);
  if (!access)
    return plainLayout(op, shape);
  // A copy also writes the zeros that pad its buffer.
  if (auto copy = dyn_cast<CopyInOp>(op))
    shape = {copy.getBuffer().getType().getRows(), copy.getBuffer().getType().getColumns()};
  int64_t inner = contiguousAxis(access);
  Settings settings(op);
  return coalescedLayout(shape, inner >= 0 ? inner : static_cast<int>(shape.size()) - 1,
                         takesVectors(access) ? alignedElements(access, facts) : 1,
                         settings.warpsAt(op), settings.cluster());
}

bool isAccumulatorShaped(const Layout &layout) {
  return layout.rank() == 2 && layout.startsWith(0, {{Level::Lane, 8, 4}, {Level::Register, 2}}) &&
         layout.startsWith(1, {{Level::Register, 2}, {Level::Lane, 4}});
}

bool isReplicated(Operation *op, const Layout &layout) {
  Settings settings(op);
  return layout.count(Level::Lane) * layout.count(Level::Warp) * layout.count(Level::Block) <
         warpSize * settings.warpsAt(op) * settings.cluster();
}

bool tolerates(Operation *op, const Layout &layout) {
  // A vector along an accumulator's columns is held many times over. Better to compute it once.
  if (isCostly(op) && layout.registers() >= 8)
    return layout.registers() < 8 * plainLayout(op, workShape(op)).registers();
  AccessOp access = tensorAccess(op);
  int64_t axis = access ? contiguousAxis(access) : -1;
  // A conversion would cost a small tile, or an accumulator, more than the scattering does.
  if (axis < 0 || layout.registers() <= 4 || layout.count(Level::Lane) < warpSize ||
      layout.startsWith(axis, {{Level::Lane, 8, 4}}) || isAccumulatorShaped(layout))
    return true;
  int64_t run = layout.contiguous(axis);
  for (const Digit &digit : ArrayRef(layout.digits(axis)).drop_front(run > 1)) {
    if (digit.level != Level::Lane)
      break;
    run *= digit.size;
  }
  return run >= workShape(op)[axis] ||
         run * byteWidth(dtypeOf(access.getTileType())) >= sectorBytes;
}

} // namespace tile
