// The producer is the slice of the kernel that its ring fills need, and the consumer is all the
// rest. Both walk the same loops and branches, so they agree on the order of a ring's slots.
#include "compiler/Passes.h"
#include "compiler/analysis/Slice.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {

LogicalResult splitRoles(KernelOp kernel) {
  auto rings = llvm::to_vector(kernel.getOps<RingOp>());
  if (rings.empty())
    return success();
  Block *body = kernel.getBody();
  TileBuilder builder(kernel);
  builder.setInsertionPointAfter(rings.back());
  auto roles = RolesOp::create(builder);
  Block &consumer = roles.getConsumer().emplaceBlock();
  consumer.getOperations().splice(consumer.end(), body->getOperations(),
                                  std::next(roles->getIterator()), body->end());
  IRMapping mapping;
  roles.getConsumer().cloneInto(&roles.getProducer(), mapping);

  Slice fills;
  roles.getProducer().walk([&](RingFillOp fill) { fills.add(fill.getOperation()); });
  fills.prune(roles.getProducer());

  roles.getConsumer().walk([](RingFillOp fill) { fill.erase(); });
  removeDeadCode(roles.getConsumer());
  return success();
}

} // namespace tile
