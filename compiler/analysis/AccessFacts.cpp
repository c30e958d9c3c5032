#include "compiler/analysis/AccessFacts.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {

bool isUnchanging(TensorOp tensor) {
  return !tensor.getMayOverlap() &&
         llvm::none_of(tensor->getUsers(), llvm::IsaPred<StoreOp, CopyOutOp, AtomicOp>);
}

bool mayAlias(TensorOp left, TensorOp right) {
  return left == right || (left.getMayOverlap() && right.getMayOverlap());
}

bool hasOnlySpans(AccessOp access) {
  return access.getLimits().size() == shapeOf(access.getTileType()).size() &&
         llvm::none_of(access.getAxisIndices(), std::mem_fn(&AxisIndex::isGather));
}

int64_t contiguousAxis(AccessOp access) {
  auto unitAxis = static_cast<int64_t>(tensorOf(access).getUnitAxis());
  return unitAxis < 0 ? -1 : access.getAlong()[unitAxis];
}

MisalignmentOp shiftOf(AccessOp access) {
  if (contiguousAxis(access) < 0)
    return {};
  MapOp back = definingMap(access.getIndices()[tensorOf(access).getUnitAxis()], Fn::Neg);
  return back ? back.getInputs()[0].getDefiningOp<MisalignmentOp>() : MisalignmentOp();
}

bool isShiftedToAlign(AccessOp access) {
  MisalignmentOp shift = shiftOf(access);
  if (!shift || shift.getSource() != access.getIndexed())
    return false;
  SmallVector<Value> position(access.getIndices());
  int64_t unitAxis = tensorOf(access).getUnitAxis();
  position[unitAxis] = shift.getPosition()[unitAxis];
  return constantIntOf(position[unitAxis]) == 0 && llvm::equal(position, shift.getPosition());
}

int64_t alignedElements(AccessOp access, ScalarFacts &facts) {
  int64_t axis = contiguousAxis(access);
  if (axis < 0)
    return 1;
  for (const AxisIndex &index : access.getAxisIndices())
    if (index.isGather() && shapeOf(index.index)[axis] != 1)
      return 1;
  TensorOp tensor = tensorOf(access);
  if (isShiftedToAlign(access))
    return vectorBytes / byteWidth(dtypeOf(tensor.getType()));
  int64_t elements = tensor.getAlignment() / byteWidth(dtypeOf(tensor.getType()));
  return std::clamp<int64_t>(elements, 1, facts.divisor(access.getIndices()[tensor.getUnitAxis()]));
}

bool takesVectors(AccessOp access) {
  auto atomic = dyn_cast<AtomicOp>(*access);
  return !atomic ||
         (Settings(atomic).target().vectorAtomics && atomic.getKind() == AtomicKind::Add &&
          atomic->use_empty() &&
          llvm::is_contained({DType::F32, DType::F16, DType::BF16}, dtypeOf(atomic.getType())));
}

bool mayCut(AccessOp access, int64_t sourceAxis, ScalarFacts &facts) {
  AxisIndex index = access.getAxisIndices()[sourceAxis];
  Value extent = tensorOf(access).getExtents()[sourceAxis];
  return index.isSpan() && index.limit != extent &&
         facts.range(index.limit).low < facts.range(extent).high;
}

} // namespace tile
