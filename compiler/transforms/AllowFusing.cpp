// A multiply that fuses with an add is not rounded, so its other uses would see another value. In a
// softmax, `v - max(v)` is then not 0 at the maximum, and for a huge `v` its exponential is not
// even finite. This runs before any pass that moves or copies a computation for one of its uses.
#include "compiler/Passes.h"
#include "compiler/transforms/Rewriting.h"

using namespace mlir;

namespace tile {
namespace {

bool mayFuse(MapOp multiply) {
  if (!multiply->hasOneUse())
    return false;
  Operation *user = *multiply->user_begin();
  if (auto reduce = dyn_cast<ReduceOp>(user))
    return reducesWith(reduce, Fn::Add);
  auto sum = dyn_cast<MapOp>(user);
  if (!sum || (sum.getFn() != Fn::Add && sum.getFn() != Fn::Sub))
    return false;
  // A softmax in two passes writes its multiply twice, and their difference must still be 0. The
  // language exempts the scale of a product.
  bool subtracts = sum.getFn() == Fn::Sub || llvm::any_of(sum.getInputs(), [](Value input) {
                     return definingMap(input, Fn::Neg);
                   });
  return !subtracts || llvm::any_of(multiply.getInputs(), isMaskedProduct);
}

} // namespace

LogicalResult allowFusing(KernelOp kernel) {
  kernel.walk([](MapOp op) {
    if (op.getFn() == Fn::Mul && isFloat(dtypeOf(op)))
      op.setFast(mayFuse(op));
  });
  return success();
}

} // namespace tile
