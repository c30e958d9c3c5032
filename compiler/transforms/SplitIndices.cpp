// Where an index is an iota plus multiples of 2^s, its low s bits are those of the iota, and 2^s
// neighbours have the same high bits. Once that is spelt out, a thread computes what depends on the
// high bits once for them all, such as the run of the generator behind four random numbers.
#include "compiler/Passes.h"
#include "compiler/analysis/ScalarFacts.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

constexpr int maxDepth = 10;
/// Fewer than the narrowest integer has, so that every conversion keeps them.
constexpr int64_t mostLowBits = 6;

/// The operand of an op that only moves or converts integers.
Value sourceOf(Value value) {
  Operation *op = value.getDefiningOp();
  bool passesOn = isa_and_present<ReshapeOp, BroadcastOp>(op) || definingMap(value, Fn::Cast);
  return passesOn && isInteger(dtypeOf(op->getOperand(0))) ? op->getOperand(0) : Value();
}

bool isMultiple(Value value, int64_t period, ScalarFacts &facts, int depth = 0) {
  if (!isTileType(value.getType()))
    return facts.divisor(value) >= period;
  if (depth == maxDepth)
    return false;
  auto holds = [&](Value operand) { return isMultiple(operand, period, facts, depth + 1); };
  if (Value source = sourceOf(value))
    return holds(source);
  auto map = value.getDefiningOp<MapOp>();
  if (map && (map.getFn() == Fn::Add || map.getFn() == Fn::Sub))
    return llvm::all_of(map.getInputs(), holds);
  return map && map.getFn() == Fn::Mul && llvm::any_of(map.getInputs(), holds);
}

/// The uses that lead from `index` down to its iota, past at least one sum. Otherwise none.
SmallVector<OpOperand *> pathToIota(Value index, int64_t period, ScalarFacts &facts) {
  SmallVector<OpOperand *> path;
  bool hasSum = false;
  for (; !index.getDefiningOp<IotaOp>(); index = path.back()->get()) {
    MapOp sum = definingMap(index, Fn::Add);
    if (path.size() == maxDepth || (!sum && !sourceOf(index)))
      return {};
    bool isSecond = sum && isMultiple(sum.getInputs()[0], period, facts);
    if (sum && !isSecond && !isMultiple(sum.getInputs()[1], period, facts))
      return {};
    hasSum |= sum != nullptr;
    path.push_back(&index.getDefiningOp()->getOpOperand(isSecond));
  }
  return hasSum ? path : SmallVector<OpOperand *>();
}

/// An iota within one period becomes a broadcast, so that what follows is computed on a small tile.
Value roundDown(Value iota, int64_t period, TileBuilder &builder) {
  auto constant = [&](int64_t n) { return builder.constant(Scalar::fromInt(dtypeOf(iota), n)); };
  return shapeOf(iota)[0] <= period ? builder.broadcast(constant(0), shapeOf(iota))
                                    : builder.map(Fn::And, {iota, constant(-period)});
}

/// Gives `index >> constant` an index without its low bits, and `index & constant` the iota alone.
bool split(MapOp op, ScalarFacts &facts) {
  bool wantsHigh = op.getFn() == Fn::Shr;
  if ((!wantsHigh && op.getFn() != Fn::And) || !isTileType(op.getType()) ||
      !isInteger(dtypeOf(op.getType())))
    return false;
  int64_t constant = constantIntOf(op.getInputs()[1]).value_or(0);
  int64_t bits = wantsHigh ? constant : std::bit_width(static_cast<uint64_t>(constant));
  if (bits < 1 || bits > mostLowBits)
    return false;
  int64_t period = int64_t{1} << bits;
  SmallVector<OpOperand *> path = pathToIota(op.getInputs()[0], period, facts);
  if (path.empty())
    return false;

  TileBuilder builder(op);
  Value iota = path.back()->get();
  Value index = wantsHigh ? roundDown(iota, period, builder) : iota;
  for (OpOperand *use : llvm::reverse(path)) {
    Value step = use->getOwner()->getResult(0);
    if (!wantsHigh && definingMap(step, Fn::Add)) {
      index = builder.broadcast(index, shapeOf(step));
      continue;
    }
    Operation *copy = builder.clone(*use->getOwner());
    copy->setOperand(use->getOperandNumber(), index);
    index = copy->getResult(0);
  }
  op->setOperand(0, index);
  return true;
}

} // namespace

LogicalResult splitIndices(KernelOp kernel) {
  ScalarFacts facts;
  bool changed = false;
  kernel.walk([&](MapOp op) { changed |= split(op, facts); });
  return changed ? simplify(kernel) : success();
}

} // namespace tile
