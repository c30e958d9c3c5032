// Branches and loops. Their conditions are scalars, which all threads of a role agree on.
#include "compiler/codegen/Lowering.h"

using namespace mlir;

namespace tile {
namespace {

/// Narrow elements cross a branch packed, as they will be used; else each would take a register.
bool crossesPacked(Value value) {
  DType type = dtypeOf(value);
  return isTileType(value.getType()) && type != DType::Bool && byteWidth(type) < 4 &&
         layoutOf(value).registers() * byteWidth(type) % 4 == 0;
}

Regs gather(Emitter &e, ValueRange values) {
  Regs all;
  for (Value value : values)
    all.append(crossesPacked(value) ? e.pack(e[value]) : e[value]);
  return all;
}

void scatter(Emitter &e, ValueRange values, ArrayRef<Reg> all) {
  for (Value value : values) {
    int64_t count = layoutOf(value).registers();
    int64_t words = crossesPacked(value) ? count * byteWidth(dtypeOf(value)) / 4 : count;
    e.define(value, crossesPacked(value) ? e.unpack(all, dtypeOf(value), count)
                                         : Regs(all.take_front(count)));
    all = all.drop_front(words);
  }
}

Regs lowerRegion(Emitter &e, Region &region) {
  if (region.empty())
    return {};
  lowerBlock(e, region.front());
  return gather(e, region.front().getTerminator()->getOperands());
}

} // namespace

void lowerBlock(Emitter &e, Block &block) {
  for (Operation &op : block) {
    e.locate(op.getLoc());
#define TILE_DISPATCH(Op)                                                                          \
  if (auto typed = dyn_cast<Op>(op)) {                                                             \
    lower(e, typed);                                                                               \
    continue;                                                                                      \
  }
    TILE_LOWERED_OPS(TILE_DISPATCH)
#undef TILE_DISPATCH
    if (!isa<ArgumentOp, TensorOp, AssumeOp, RingOp>(op) && !op.hasTrait<OpTrait::IsTerminator>())
      op.emitOpError("has no lowering");
  }
}

void lower(Emitter &e, scf::IfOp op) {
  scatter(e, op.getResults(),
          e.branch(
              e.scalar(op.getCondition()), [&] { return lowerRegion(e, op.getThenRegion()); },
              [&] { return lowerRegion(e, op.getElseRegion()); }));
}

void lower(Emitter &e, scf::ForOp op) {
  Reg begin = e.scalar(op.getLowerBound());
  Reg end = e.scalar(op.getUpperBound());
  Reg step = e.scalar(op.getStep());
  bool narrow = e.facts.range(op.getLowerBound()).within(0, INT32_MAX) &&
                e.facts.range(op.getUpperBound()).high <= INT32_MAX &&
                e.facts.range(op.getStep()).high <= INT32_MAX;
  llvm::Type *counterType = narrow ? e.getInt32Ty() : e.getInt64Ty();
  Regs initial = gather(e, op.getInitArgs());

  auto trip = [&](ArrayRef<Reg> values, Reg &again) {
    Reg counter = values.back();
    e.define(op.getInductionVar(), {e.CreateZExt(counter, e.getInt64Ty())});
    scatter(e, op.getRegionIterArgs(), values);
    Regs next = lowerRegion(e, op.getRegion());
    e.locate(op.getLoc());
    Reg stride = e.CreateTrunc(step, counterType);
    Reg last = e.CreateTrunc(end, counterType);
    next.push_back(e.add(counter, stride));
    // The distance to the end cannot wrap, though a wide counter's next value might.
    again = narrow ? e.CreateICmpULT(next.back(), last)
                   : e.CreateICmpULT(stride, e.CreateSub(last, counter));
    return next;
  };
  auto run = [&] {
    Regs start = initial;
    start.push_back(e.CreateTrunc(begin, counterType));
    Regs results = e.repeat(start, trip);
    results.pop_back();
    return results;
  };
  scatter(e, op.getResults(), e.branch(e.less(begin, end), run, [&] { return initial; }));
}

void lower(Emitter &e, scf::WhileOp op) {
  Regs passed;
  e.repeat(gather(e, op.getInits()), [&](ArrayRef<Reg> values, Reg &again) {
    scatter(e, op.getBeforeArguments(), values);
    lowerBlock(e, *op.getBeforeBody());
    again = e.scalar(op.getConditionOp().getCondition());
    passed = gather(e, op.getConditionOp().getArgs());
    auto body = [&] {
      scatter(e, op.getAfterArguments(), passed);
      return lowerRegion(e, op.getAfter());
    };
    return e.branch(again, body, [&] { return Regs(values); });
  });
  scatter(e, op.getResults(), passed);
}

} // namespace tile
