#include "dialect/Ops.h"

using namespace mlir;

namespace tile {

LogicalResult KernelOp::verify() {
  if (getFlat())
    return success();
  if (getBody()->empty() || !isa<GridOp>(getBody()->back()))
    return emitOpError("must end in a grid");
  for (Operation &op : *getBody())
    if (llvm::any_of(op.getResultTypes(), isTileType))
      return op.emitOpError("makes a tile outside the grid");
  return success();
}

LogicalResult TensorOp::verify() {
  int64_t rank = getType().getRank();
  if (getExtents().size() != rank)
    return emitOpError("needs one extent for each axis");
  if (static_cast<int64_t>(getUnitAxis()) >= rank)
    return emitOpError("has no axis ") << getUnitAxis();
  return success();
}

LogicalResult GridOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getExtents().getTypes()))
    return emitOpError("needs one i64 argument for each extent");
  return success();
}

LogicalResult PrintOp::verify() {
  if (getText().size() != getValues().size() + 1)
    return emitOpError("needs one piece of text more than it has values");
  return success();
}

LogicalResult AssertOp::verify() {
  if (dtypeOf(getCondition()) != DType::Bool)
    return emitOpError("needs a condition of bools");
  return success();
}

} // namespace tile
