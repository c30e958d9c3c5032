#include "dialect/Ops.h"

using namespace mlir;

namespace tile {
namespace {

/// `extra` is an optional operand of the element type that broadcasts to the tile.
LogicalResult verifyAccess(AccessOp op, Value extra) {
  Type source = op.getIndexed().getType();
  auto memory = dyn_cast<MemoryType>(source);
  size_t rank = memory ? memory.getRank() : shapeOf(source).size();
  size_t spans = llvm::count_if(op.getAlong(), [](int64_t axis) { return axis >= 0; });
  if (op.getIndices().size() != rank || op.getAlong().size() != rank ||
      op.getLimits().size() != spans)
    return op.emitOpError("needs one index for each axis of its source");

  ArrayRef<int64_t> shape = shapeOf(op.getTileType());
  auto fits = [&](Value value, DType dtype) {
    return !value || (dtypeOf(value) == dtype && broadcastsTo(shapeOf(value), shape));
  };
  for (const AxisIndex &axis : op.getAxisIndices()) {
    if (!fits(axis.index, DType::I64))
      return op.emitOpError("needs i64 indices that broadcast to its tile");
    if (axis.isSpan() && (axis.isGather() || axis.along >= static_cast<int64_t>(shape.size()) ||
                          llvm::count(op.getAlong(), axis.along) > 1))
      return op.emitOpError("needs a scalar start and a tile axis of its own for each span");
  }
  if (!fits(op.getMask(), DType::Bool))
    return op.emitOpError("needs a mask of bools that broadcasts to its tile");
  if (dtypeOf(op.getTileType()) != dtypeOf(source) || !fits(extra, dtypeOf(source)))
    return op.emitOpError("has values that do not match its source");
  return success();
}

} // namespace

LogicalResult LoadOp::verify() { return verifyAccess(*this, getPad()); }

LogicalResult ExtractOp::verify() { return verifyAccess(*this, getPad()); }

LogicalResult StoreOp::verify() { return verifyAccess(*this, {}); }

LogicalResult CopyInOp::verify() { return verifyAccess(*this, {}); }

LogicalResult CopyOutOp::verify() { return verifyAccess(*this, {}); }

LogicalResult PrefetchOp::verify() { return verifyAccess(*this, {}); }

LogicalResult AtomicOp::verify() {
  if ((getKind() == AtomicKind::Cas) != static_cast<bool>(getExpected()))
    return emitOpError("takes an expected value for cas, and only then");
  if (getValue().getType() != getType())
    return emitOpError("gives old values of the type of the new ones");
  return verifyAccess(*this, getExpected());
}

} // namespace tile
