#include "dialect/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tile {
namespace {

/// Drops an op that changes nothing, and joins two of one kind.
template <typename RearrangeOp>
OpFoldResult foldChain(RearrangeOp op) {
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  auto inner = op.getSource().template getDefiningOp<RearrangeOp>();
  if (!inner)
    return {};
  op.getSourceMutable().assign(inner.getSource());
  return op.getResult();
}

} // namespace

LogicalResult BroadcastOp::verify() {
  if (dtypeOf(getSource()) != dtypeOf(getType()) ||
      !broadcastsTo(shapeOf(getSource()), shapeOf(getType())))
    return emitOpError("has a source that does not broadcast to its result");
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldChain(*this); }

LogicalResult ReshapeOp::verify() {
  if (dtypeOf(getSource()) != dtypeOf(getType()) ||
      elementCount(shapeOf(getSource())) != elementCount(shapeOf(getType())))
    return emitOpError("must keep the type and the number of elements");
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) { return foldChain(*this); }

LogicalResult ConvertOp::verify() {
  if (dtypeOf(getSource()) != dtypeOf(getType()) || shapeOf(getSource()) != shapeOf(getType()))
    return emitOpError("must keep the type and the shape");
  return success();
}

OpFoldResult ConvertOp::fold(FoldAdaptor) { return foldChain(*this); }

LogicalResult PermuteOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getSource());
  if (getOrder().size() != shape.size() || !isPermutationVector(getOrder()))
    return emitOpError("needs each axis once");
  if (dtypeOf(getSource()) != dtypeOf(getType()) ||
      ArrayRef(applyPermutation(shape, getOrder())) != shapeOf(getType()))
    return emitOpError("has the wrong result type");
  return success();
}

OpFoldResult PermuteOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(getOrder()) && getSource().getType() == getType())
    return getSource();
  auto inner = getSource().getDefiningOp<PermuteOp>();
  if (!inner)
    return {};
  setOrder(applyPermutation(inner.getOrder(), getOrder()));
  getSourceMutable().assign(inner.getSource());
  return getResult();
}

LogicalResult ConcatOp::verify() {
  Shape joined(shapeOf(getLeft()));
  Shape right(shapeOf(getRight()));
  if (getAxis() >= joined.size() || right.size() != joined.size())
    return emitOpError("needs two tiles that both have axis ") << getAxis();
  right[getAxis()] = joined[getAxis()] += right[getAxis()];
  if (joined != right || ArrayRef(joined) != shapeOf(getType()) ||
      dtypeOf(getLeft()) != dtypeOf(getType()) || dtypeOf(getRight()) != dtypeOf(getType()))
    return emitOpError("has operands that do not join to its result");
  return success();
}

bool keepsAxes(ReshapeOp reshape) {
  auto longAxes = [](Type type) {
    return llvm::make_filter_range(shapeOf(type), [](int64_t extent) { return extent > 1; });
  };
  return llvm::equal(longAxes(reshape.getSource().getType()), longAxes(reshape.getType()));
}

} // namespace tile
