// A loop that adds up the rows of a product's result, as a softmax does, need not join the threads'
// parts on every trip. Each thread keeps a total of its own, and they are joined once, afterwards.
#include "compiler/Passes.h"
#include "compiler/schedule/MmaPlan.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

bool sumsRows(ReduceOp op) {
  std::optional<Scalar> identity = constantOf(op.getIdentities()[0]);
  return reducesWith(op, Fn::Add) && op.getAxis() == 1 && op.getCommutative() && identity &&
         identity->type == DType::F32 && identity->asDouble() == 0;
}

/// Of the loop's product with this shape, if its columns are as a tensor core's and not padded.
std::optional<MmaPlan> planWithShape(scf::ForOp loop, ArrayRef<int64_t> shape) {
  for (MmaStartOp op : loop.getOps<MmaStartOp>())
    if (MmaPlan plan = MmaPlan::of(op);
        shapeOf(op.getType()) == shape && plan.unit != MmaUnit::Fma && plan.paddedN() == plan.n)
      return plan;
  return std::nullopt;
}

Value sumAlong(ReduceOp model, Value tile, int64_t axis, TileBuilder &builder) {
  Shape shape(shapeOf(tile));
  shape[axis] = 1;
  Value zero = builder.constant(*constantOf(model.getIdentities()[0]));
  auto sum = cast<ReduceOp>(builder.clone(*model));
  sum->setOperands({tile, zero});
  sum.setAxis(axis);
  sum.getResult(0).setType(valueType(builder.getContext(), shape, DType::F32));
  return sum.getResult(0);
}

/// The variable must start at zero and become `variable * factor + sum`, with or without a factor.
void defer(scf::ForOp loop, unsigned index) {
  Value variable = loop.getRegionIterArg(index);
  MapOp add = definingMap(loop.getYieldedValues()[index], Fn::Add);
  std::optional<Scalar> start = splatOf(loop.getInitArgs()[index]);
  if (!add || !add->hasOneUse() || !variable.hasOneUse() || !start || start->bits != 0)
    return;
  auto sum = add.getInputs()[1].getDefiningOp<ReduceOp>();
  MapOp scaling = definingMap(add.getInputs()[0], Fn::Mul);
  if (!sum || !sum->hasOneUse() || !sumsRows(sum) || sum.getType(0) != variable.getType() ||
      sum->getBlock() != loop.getBody() || *variable.user_begin() != (scaling ? scaling : add) ||
      (scaling && !scaling->hasOneUse()))
    return;
  std::optional<MmaPlan> plan = planWithShape(loop, shapeOf(sum.getInputs()[0]));
  if (!plan)
    return;

  TileBuilder builder(sum);
  auto reshape = [&](Value tile, ArrayRef<int64_t> shape) -> Value {
    return ReshapeOp::create(builder, valueType(loop.getContext(), shape, DType::F32), tile);
  };
  Value digits =
      reshape(sum.getInputs()[0], {plan->m, plan->warpsN, plan->warpColumns() / 8, 4, 2});
  Value parts = reshape(sumAlong(sum, sumAlong(sum, digits, 4, builder), 2, builder),
                        {plan->m, plan->warpsN * 4});
  add->setOperand(1, parts);
  Value result = loop.getResult(index);
  for (Value value : {variable, add.getInputs()[0], Value(add), result})
    value.setType(parts.getType());

  builder.setInsertionPoint(loop);
  loop.getInitArgsMutable()[index].set(builder.broadcast(builder.constant(*start), shapeOf(parts)));
  builder.setInsertionPointAfter(loop);
  Value total = sumAlong(sum, result, 1, builder);
  result.replaceAllUsesExcept(total, total.getDefiningOp());
  remark(sum) << "the threads join their sums after the loop";
  sum.erase();
}

} // namespace

LogicalResult deferSums(KernelOp kernel) {
  kernel.walk([](scf::ForOp loop) {
    for (unsigned index = 0; index < loop.getNumResults(); ++index)
      defer(loop, index);
  });
  return success();
}

} // namespace tile
