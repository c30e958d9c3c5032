// In a loop such as attention's, the tensor core idles while threads turn one product's result into
// the next one's operand. The second product, the tail, feeds nothing but its own accumulator, so
// it can run a trip late, beside that work:
//
//   for j { head(j); tail(j) }     becomes     head(0)
//                                              for j from 1 {
//                                                start head(j)'s product; start tail(j - 1)
//                                                wait for the first; the rest of head(j)
//                                                wait for the tail
//                                              }
//                                              tail(last)
#include "compiler/Passes.h"
#include "compiler/schedule/InFlight.h"
#include "compiler/schedule/MmaPlan.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tile {
namespace {

/// For addresses, counters and the values on their way through an exponential.
constexpr int64_t spareRegisters = 24;

using Ops = SmallVector<Operation *>;

struct Split {
  Ops head;
  Ops tail;
  MmaWaitOp headWait;
  MmaWaitOp tailWait;
  MmaStartOp product;
  /// The loop variable that the tail accumulates in.
  unsigned variable = 0;
  /// What the tail takes from the head of its trip.
  llvm::SetVector<Value> crossing;
};

/// Adds the element-wise ops that the value goes through, one after the other and nowhere else, to
/// `tail`. Gives the use at which that ends, if there is just one.
OpOperand *followChain(Value value, llvm::DenseSet<Operation *> &tail) {
  for (; value.hasOneUse() && isa<MapOp>(*value.user_begin());
       value = value.user_begin()->getResult(0))
    tail.insert(*value.user_begin());
  return value.hasOneUse() ? &*value.use_begin() : nullptr;
}

/// The product must end in a loop variable that nothing else reads: as its accumulator, or by being
/// added to it afterwards.
bool collectTail(scf::ForOp loop, Split &split, llvm::DenseSet<Operation *> &tail) {
  OpOperand *yielded = followChain(split.tailWait.getResult(0), tail);
  if (!yielded || yielded->getOwner() != loop.getBody()->getTerminator())
    return false;
  split.variable = yielded->getOperandNumber();
  OpOperand *end = followChain(loop.getRegionIterArg(split.variable), tail);
  if (!end ||
      (split.product.getAcc()
           ? end->get() != split.product.getAcc() || end->getOwner() != split.product
           : end != yielded) ||
      llvm::any_of(tail, [&](Operation *op) { return op->getBlock() != loop.getBody(); }))
    return false;
  tail.insert(split.product);
  tail.insert(split.tailWait);
  tail.insert_range(releasesAfter(split.tailWait));

  for (Value operand : {split.product.getA(), Value(split.product.getB())}) {
    if (!isa<SharedType>(operand.getType()) ||
        loop.isDefinedOutsideOfLoop(providerOf(operand)->getResult(0)))
      continue;
    // A slot that the head also read would be held for two trips, and leave none to load ahead.
    if (!isa<RingTakeOp>(providerOf(operand)))
      return false;
    tail.insert(providerOf(operand));
    tail.insert(operand.getDefiningOp());
  }
  return llvm::all_of(tail, [&](Operation *op) {
    return op == yielded->get().getDefiningOp() ||
           llvm::all_of(op->getUsers(), [&](Operation *user) { return tail.contains(user); });
  });
}

std::optional<Split> findSplit(scf::ForOp loop) {
  auto waits = llvm::to_vector(loop.getOps<MmaWaitOp>());
  if (waits.size() != 2 || waits[0].getPending() != 0)
    return std::nullopt;
  Split split{.headWait = waits[0],
              .tailWait = waits[1],
              .product = waits[1].getValues()[0].getDefiningOp<MmaStartOp>()};
  llvm::DenseSet<Operation *> tail;
  if (!collectTail(loop, split, tail))
    return std::nullopt;
  for (Operation &op : loop.getBody()->without_terminator())
    (tail.contains(&op) ? split.tail : split.head).push_back(&op);

  for (Operation *op : split.tail)
    for (Value operand : op->getOperands())
      if (!loop.isDefinedOutsideOfLoop(operand) && !tail.contains(operand.getDefiningOp()) &&
          operand != loop.getRegionIterArg(split.variable))
        split.crossing.insert(operand);
  return split;
}

/// Both accumulators and the tail's left operand are now live at once.
bool fitsRegisters(Split &split) {
  int64_t needed = spareRegisters;
  for (MmaWaitOp wait : {split.headWait, split.tailWait})
    needed += MmaPlan::of(wait.getValues()[0].getDefiningOp<MmaStartOp>())
                  .accumulatorLayout()
                  .registers();
  MmaPlan plan = MmaPlan::of(split.product);
  if (!split.product.getAcc())
    needed += plan.accumulatorLayout().registers();
  if (isTileType(split.product.getA().getType()))
    needed += plan.leftLayout(plan.paddedK()).registers() * byteWidth(plan.operand) / 4;
  return needed <=
         consumerRegisters(Settings(split.product).warps(), warpsPerGroup, drivingRegisters);
}

class Rotator {
public:
  Rotator(scf::ForOp loop, Split &split) : loop(loop), split(split), builder(loop) {}

  void run() {
    guardAgainstNoTrips(loop, builder);
    IRMapping first = tripOf(loop.getLowerBound(), loop.getInitArgs());
    cloneAll(split.head, first);
    Value second = builder.map(Fn::Add, {loop.getLowerBound(), loop.getStep()});
    auto rotated = scf::ForOp::create(builder, second, loop.getUpperBound(), loop.getStep(),
                                      carriedAfter(first, loop.getInitArgs()[split.variable]));
    builder.setInsertionPointToStart(rotated.getBody());
    buildTrip(rotated);

    builder.setInsertionPointAfter(rotated);
    IRMapping last = tailOf(rotated.getResults());
    cloneAll(split.tail, last);
    SmallVector<Value> results(rotated.getResults().take_front(loop.getNumResults()));
    results[split.variable] = last.lookup(tailResult());
    scf::YieldOp::create(builder, results);
    // The producer may fill the tail's next slot before the head's, while this one is still held.
    for (RingReleaseOp release : releasesAfter(split.tailWait))
      ringOf(release.getRing()).setMinDepth(2);
    remark(split.product) << "runs one trip late, beside the next trip's element-wise work";
    loop.erase();
  }

private:
  Value tailResult() { return loop.getYieldedValues()[split.variable]; }

  IRMapping tripOf(Value index, ValueRange variables) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    mapping.map(loop.getRegionIterArgs(), variables);
    return mapping;
  }

  /// `carried` holds the loop's own variables, and then the crossing values.
  IRMapping tailOf(ValueRange carried) {
    IRMapping mapping;
    mapping.map(loop.getRegionIterArg(split.variable), carried[split.variable]);
    mapping.map(split.crossing, carried.take_back(split.crossing.size()));
    return mapping;
  }

  SmallVector<Value> carriedAfter(IRMapping &head, Value accumulator) {
    SmallVector<Value> values;
    for (Value value : loop.getYieldedValues())
      values.push_back(head.lookupOrDefault(value));
    values[split.variable] = accumulator;
    for (Value value : split.crossing)
      values.push_back(head.lookup(value));
    return values;
  }

  void cloneAll(ArrayRef<Operation *> ops, IRMapping &mapping) {
    for (Operation *op : ops)
      builder.clone(*op, mapping);
  }

  void buildTrip(scf::ForOp rotated) {
    IRMapping head = tripOf(rotated.getInductionVar(), rotated.getRegionIterArgs());
    IRMapping tail = tailOf(rotated.getRegionIterArgs());
    auto cut = [](ArrayRef<Operation *> ops, Operation *at) {
      size_t index = llvm::find(ops, at) - ops.begin();
      return std::pair(ops.take_front(index), ops.drop_front(index));
    };
    auto [headStart, headRest] = cut(split.head, split.headWait);
    auto [tailStart, tailRest] = cut(split.tail, split.tailWait);
    // The next left operand is made last, so that it can have the registers of the one in flight.
    Operation *narrowing = split.product.getA().getDefiningOp<MapOp>();
    bool delays = narrowing && narrowing->hasOneUse() && llvm::is_contained(headRest, narrowing);

    cloneAll(headStart, head);
    cloneAll(tailStart, tail);
    cast<MmaWaitOp>(builder.clone(*split.headWait, head)).setPending(1);
    for (Operation *op : headRest.drop_front())
      if (!delays || op != narrowing)
        builder.clone(*op, head);
    cloneAll(tailRest, tail);
    if (delays)
      builder.clone(*narrowing, head);
    scf::YieldOp::create(builder, carriedAfter(head, tail.lookup(tailResult())));
  }

  scf::ForOp loop;
  Split &split;
  TileBuilder builder;
};

} // namespace

LogicalResult rotateLoops(KernelOp kernel) {
  Settings settings(kernel);
  if (settings.knob("stages") == 1)
    return success();
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (scf::ForOp loop : loops) {
    std::optional<Split> split = findSplit(loop);
    if (!split)
      continue;
    if (!fitsRegisters(*split))
      remark(split->product) << "does not overlap the next trip, for want of registers";
    else if (settings.decide("overlap", 1, {0}))
      Rotator(loop, *split).run();
  }
  return success();
}

} // namespace tile
