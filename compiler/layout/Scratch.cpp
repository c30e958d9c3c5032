#include "compiler/layout/Scratch.h"
#include "compiler/layout/FoldPlan.h"
#include "compiler/layout/Staging.h"

using namespace mlir;

namespace tile {

int64_t scratchBytes(Operation *op) {
  if (std::optional<Staging> staging = stagingOf(op))
    return staging->elementsPerRound * byteWidth(dtypeOf(op->getResult(0)));
  if (auto staged = dyn_cast<ToSharedOp>(op))
    return staged.getType().getBytes();
  return foldBytes(op);
}

} // namespace tile
