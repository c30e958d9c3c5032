#include "dialect/Ops.h"

using namespace mlir;

namespace tile {
namespace {

LogicalResult verifyMembers(Operation *op, RingOp ring, TypeRange types) {
  if (!ring || !llvm::equal(ring.getMembers().getAsValueRange<TypeAttr>(), types))
    return op->emitOpError("needs one matrix for each member of its ring");
  return success();
}

} // namespace

bool isInProducer(Operation *op) {
  auto roles = op->getParentOfType<RolesOp>();
  return roles && roles.getProducer().isAncestor(op->getParentRegion());
}

LogicalResult RingFillOp::verify() {
  return verifyMembers(*this, ringOf(getRing()), getBody()->getArgumentTypes());
}

LogicalResult RingTakeOp::verify() {
  if (isInProducer(*this))
    return emitOpError("is in the producer, which releases no slot");
  return verifyMembers(*this, ringOf(getRing()), getResultTypes());
}

} // namespace tile
