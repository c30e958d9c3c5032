// A multiply that fuses with an add is not rounded, so its other uses would see another value. In a
// softmax, `v - max(v)` is then not 0 at the maximum, and for a huge `v` its exponential is not
// even finite. This runs before any pass that copies a computation for each of its uses.
#include "compiler/Passes.h"
#include "compiler/transforms/Rewriting.h"

using namespace mlir;

namespace tile {
namespace {

bool applies(Operation *op, ArrayRef<Fn> functions) {
  auto map = dyn_cast<MapOp>(op);
  return map && llvm::is_contained(functions, map.getFn());
}

/// As it is, or scaled for `exp2`.
bool isExponent(Operation *sum) {
  auto isExp = [](Operation *op) { return applies(op, {Fn::Exp, Fn::Exp2}); };
  return llvm::any_of(sum->getUsers(), [&](Operation *user) {
    return isExp(user) || (applies(user, Fn::Mul) && llvm::any_of(user->getUsers(), isExp));
  });
}

bool mayFuse(MapOp multiply) {
  if (!multiply->hasOneUse())
    return false;
  Operation *user = *multiply->user_begin();
  if (auto reduce = dyn_cast<ReduceOp>(user))
    return reducesWith(reduce, Fn::Add);
  // A softmax in two passes writes its multiply twice. Only a product's scale may move into `exp`.
  return applies(user, {Fn::Add, Fn::Sub}) &&
         (!isExponent(user) || llvm::any_of(multiply.getInputs(), isMaskedProduct));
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
