#include "compiler/analysis/ScalarFacts.h"
#include "compiler/target/Target.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

using Range = ScalarFacts::Range;

/// Keeps the analysis linear, and its recursion shallow, on long chains of arithmetic.
constexpr int maxDepth = 64;
constexpr int maxLowZeros = 30;
/// No loop lives to run this often, so an induction variable stays this near its start.
constexpr __int128 longestLoop = __int128{1} << 59;

Range rangeOfType(DType type) {
  __int128 count = type == DType::Bool ? 2 : __int128{1} << (byteWidth(type) * 8);
  return isSigned(type) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// The conditions that the launch of `value`'s kernel has checked, each `and` taken apart.
SmallVector<MapOp> requirementsAround(Value value) {
  SmallVector<Value> pending;
  for (AssumeOp assume : value.getParentRegion()->getParentOfType<KernelOp>().getOps<AssumeOp>())
    pending.push_back(assume.getCondition());
  SmallVector<MapOp> conditions;
  while (!pending.empty()) {
    auto map = pending.pop_back_val().getDefiningOp<MapOp>();
    if (map && map.getFn() == Fn::And)
      llvm::append_range(pending, map.getInputs());
    else if (map)
      conditions.push_back(map);
  }
  return conditions;
}

bool impliesPositive(MapOp test, Value value) {
  if ((test.getFn() != Fn::Lt && test.getFn() != Fn::Le) || test.getInputs()[1] != value)
    return false;
  std::optional<Scalar> floor = constantOf(test.getInputs()[0]);
  return floor && (test.getFn() == Fn::Lt ? floor->asDouble() >= 0 : floor->asDouble() > 0);
}

/// By a `require value % constant == 0`.
int requiredLowZeros(Value value) {
  int zeros = 0;
  for (MapOp test : requirementsAround(value)) {
    MapOp rest = test.getFn() == Fn::Eq ? definingMap(test.getInputs()[0], Fn::Mod) : MapOp();
    if (!rest || rest.getInputs()[0] != value || constantIntOf(test.getInputs()[1]) != 0)
      continue;
    if (int64_t divisor = constantIntOf(rest.getInputs()[1]).value_or(0); divisor > 0)
      zeros = std::max(zeros, std::countr_zero(static_cast<uint64_t>(divisor)));
  }
  return zeros;
}

} // namespace

ScalarFacts::Facts ScalarFacts::facts(Value value, int depth) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Range whole = rangeOfType(dtypeOf(value));
  if (depth > maxDepth)
    return {whole};
  Facts result = derive(value, depth + 1);
  // Wrapping spoils the range, but not the low bits.
  if (!result.range.within(whole.low, whole.high))
    result.range = whole;
  result.lowZeros = std::min(result.lowZeros, maxLowZeros);
  return known[value] = result;
}

ScalarFacts::Facts ScalarFacts::derive(Value value, int depth) {
  Range whole = rangeOfType(dtypeOf(value));
  if (std::optional<Scalar> constant = constantOf(value)) {
    __int128 number = isSigned(constant->type) ? __int128{constant->asInt()} : constant->bits;
    return {{number, number}, std::countr_zero(constant->bits)};
  }
  if (auto map = value.getDefiningOp<MapOp>())
    return deriveMap(map, depth);
  if (value.getDefiningOp<BlockIndexOp>())
    return {{0, INT32_MAX}};
  if (value.getDefiningOp<ClusterRankOp>())
    return {{0, maxClusterSize - 1}};
  if (auto op = value.getDefiningOp<MisalignmentOp>())
    return {{0, vectorBytes / byteWidth(dtypeOf(op.getSource())) - 1}};
  if (auto argument = value.getDefiningOp<ArgumentOp>()) {
    Range size{0, cast<KernelOp>(argument->getParentOp()).getNarrow() ? INT32_MAX : whole.high};
    return {argument.getDimension() ? size : whole, requiredLowZeros(argument)};
  }

  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner = argument ? argument.getOwner()->getParentOp() : nullptr;
  if (auto grid = dyn_cast_if_present<GridOp>(owner)) {
    __int128 end = facts(grid.getExtents()[argument.getArgNumber()], depth).range.high;
    if (cast<KernelOp>(grid->getParentOp()).getNarrow())
      end = std::min<__int128>(end, INT32_MAX);
    return {{0, std::max<__int128>(end - 1, 0)}};
  }
  if (auto loop = dyn_cast_if_present<scf::ForOp>(owner); loop && value == loop.getInductionVar()) {
    Facts begin = facts(loop.getLowerBound(), depth);
    __int128 last = facts(loop.getUpperBound(), depth).range.high - 1;
    return {{begin.range.low, std::clamp(last, begin.range.low, begin.range.high + longestLoop)},
            std::min(begin.lowZeros, facts(loop.getStep(), depth).lowZeros)};
  }
  return {whole};
}

ScalarFacts::Facts ScalarFacts::deriveMap(MapOp op, int depth) {
  Facts unknown{rangeOfType(dtypeOf(op.getType()))};
  OperandRange inputs = op.getInputs();
  if (isFloat(dtypeOf(inputs.back())) || dtypeOf(op.getType()) == DType::Bool)
    return unknown;
  Facts left = facts(inputs[op.getFn() == Fn::Select ? 1 : 0], depth);
  Facts right = facts(inputs.back(), depth);
  auto [a, b] = left.range;
  auto [c, d] = right.range;
  int commonZeros = std::min(left.lowZeros, right.lowZeros);
  switch (op.getFn()) {
  case Fn::Cast:
    return left;
  case Fn::Add:
    return {{a + c, b + d}, commonZeros};
  case Fn::Sub:
    return {{a - d, b - c}, commonZeros};
  case Fn::Neg:
    return {{-b, -a}, commonZeros};
  case Fn::Mul: {
    if (b > INT64_MAX || d > INT64_MAX)
      return {unknown.range, left.lowZeros + right.lowZeros};
    auto [low, high] = std::minmax({a * c, a * d, b * c, b * d});
    return {{low, high}, left.lowZeros + right.lowZeros};
  }
  case Fn::Min:
    return {{std::min(a, c), std::min(b, d)}, commonZeros};
  case Fn::Max:
    return {{std::max(a, c), std::max(b, d)}, commonZeros};
  case Fn::Select:
    return {{std::min(a, c), std::max(b, d)}, commonZeros};
  case Fn::FloorDiv:
  case Fn::CeilDiv: {
    __int128 least = std::max<__int128>(c, 1);
    __int128 largest = (std::max(-a, b) + least - 1) / least;
    return {{a >= 0 && c >= 0 ? 0 : -largest, largest}};
  }
  case Fn::Mod:
    return c >= 0 ? Facts{{0, std::max<__int128>(d - 1, 0)}, commonZeros} : unknown;
  case Fn::And:
    // A mask of all the high bits rounds down.
    if (c == d && c < 0 && (-c & (-c - 1)) == 0)
      return {{a & c, b & c}, std::max(left.lowZeros, right.lowZeros)};
    return {c >= 0 ? Range{0, d} : unknown.range, std::max(left.lowZeros, right.lowZeros)};
  default:
    return unknown;
  }
}

std::pair<Value, uint64_t> withoutConstants(Value value) {
  uint64_t sum = 0;
  for (MapOp op; (op = value.getDefiningOp<MapOp>()); value = op.getInputs()[0]) {
    std::optional<int64_t> term = constantIntOf(op.getInputs().back());
    if (!term || (op.getFn() != Fn::Add && op.getFn() != Fn::Sub))
      break;
    sum += op.getFn() == Fn::Add ? *term : -static_cast<uint64_t>(*term);
  }
  return {value, sum};
}

bool isPositive(Value value) {
  if (std::optional<Scalar> constant = constantOf(value))
    return constant->asDouble() > 0;
  return llvm::any_of(requirementsAround(value),
                      [&](MapOp test) { return impliesPositive(test, value); });
}

} // namespace tile
