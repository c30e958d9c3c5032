#include "dialect/Ops.h"

using namespace mlir;

namespace tile {
namespace {

LogicalResult verifyBroadcast(Operation *op) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  bool fits = llvm::all_of(op->getOperands(),
                           [&](Value operand) { return broadcastsTo(shapeOf(operand), shape); });
  if (!fits || ArrayRef(broadcastShape(op->getOperands())) != shape)
    return op->emitOpError("has operands that do not broadcast to its result");
  return success();
}

template <typename FoldOp>
LogicalResult verifyFold(FoldOp op, bool keepsExtent) {
  if (op.getInputs().empty() || op.getInputs().size() != op.getNumResults())
    return op.emitOpError("needs one result for each input");
  ArrayRef<int64_t> shape = shapeOf(op.getInputs().front());
  if (op.getAxis() >= shape.size())
    return op.emitOpError("has no axis ") << op.getAxis();
  Shape folded(shape);
  if (!keepsExtent)
    folded[op.getAxis()] = 1;
  for (auto [input, identity, result] :
       llvm::zip(op.getInputs(), op.getIdentities(), op.getResults()))
    if (shapeOf(input) != shape || shapeOf(result) != ArrayRef(folded) ||
        dtypeOf(input) != dtypeOf(identity) || dtypeOf(input) != dtypeOf(result))
      return op.emitOpError("has inputs, identities and results that do not match");

  auto elements = llvm::to_vector(op.getIdentities().getTypes());
  auto pair = llvm::to_vector(llvm::concat<Type>(elements, elements));
  auto yield = dyn_cast<YieldOp>(op.getBody()->back());
  if (!llvm::equal(op.getBody()->getArgumentTypes(), pair) || !yield ||
      !llvm::equal(yield.getOperandTypes(), elements))
    return op.emitOpError("needs a body from two sets of elements to one");
  WalkResult walk = op.getBody()->walk([](Operation *inner) {
    bool scalar = llvm::all_of(inner->getResultTypes(), isElementType) &&
                  llvm::all_of(inner->getOperandTypes(), isElementType);
    return scalar && isMemoryEffectFree(inner) ? WalkResult::advance() : WalkResult::interrupt();
  });
  if (walk.wasInterrupted())
    return op.emitOpError("needs a body of scalar arithmetic");
  return success();
}

/// The operand that a function of two gives back because the other is its neutral element.
Value neutralFold(Fn fn, Value left, Value right) {
  DType type = dtypeOf(left);
  // Adding a float zero changes -0, and multiplying by one may change a NaN's bits.
  if (isFloat(type))
    return {};
  std::optional<Scalar> constant = constantOf(right);
  switch (fn) {
  case Fn::Add:
  case Fn::Sub:
  case Fn::Or:
  case Fn::Xor:
  case Fn::Shl:
  case Fn::Shr:
    return constant == Scalar::fromBits(type, 0) ? left : Value();
  case Fn::Mul:
  case Fn::FloorDiv:
  case Fn::CeilDiv:
    return constant == Scalar::fromBits(type, 1) ? left : Value();
  case Fn::And:
    return constant == Scalar::fromBits(type, ~uint64_t{0}) ? left : Value();
  case Fn::Min:
  case Fn::Max:
    return left == right ? left : Value();
  default:
    return {};
  }
}

} // namespace

std::optional<Scalar> constantOf(Value value) {
  if (auto constant = value.getDefiningOp<ConstantOp>())
    return toScalar(constant.getValue());
  return std::nullopt;
}

std::optional<int64_t> constantIntOf(Value value) {
  std::optional<Scalar> constant = constantOf(value);
  if (!constant || isFloat(constant->type))
    return std::nullopt;
  return constant->asInt();
}

void ConstantOp::build(OpBuilder &builder, OperationState &state, Scalar value) {
  TypedAttr attribute = toAttribute(builder.getContext(), value);
  build(builder, state, attribute.getType(), attribute);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult IotaOp::verify() {
  if (shapeOf(getType()).size() != 1 || !isInteger(dtypeOf(getType())))
    return emitOpError("gives integers along one axis");
  return success();
}

LogicalResult BelowOp::verify() {
  if (getWeights().size() != shapeOf(getType()).size() || dtypeOf(getType()) != DType::Bool)
    return emitOpError("gives bools, and needs one weight for each axis");
  return success();
}

std::pair<int64_t, int64_t> BelowOp::getSumRange() {
  std::pair<int64_t, int64_t> range;
  for (auto [weight, extent] : llvm::zip(getWeights(), shapeOf(getType())))
    (weight < 0 ? range.first : range.second) += weight * (extent - 1);
  return range;
}

LogicalResult MapOp::verify() {
  Fn fn = getFn();
  if (getInputs().size() != arity(fn))
    return emitOpError("needs ") << arity(fn) << " operands";
  DType operand = dtypeOf(getInputs().back());
  DType result = dtypeOf(getType());
  for (auto [index, input] : llvm::enumerate(getInputs()))
    if (dtypeOf(input) != (fn == Fn::Select && index == 0 ? DType::Bool : operand))
      return emitOpError("has operands of different element types");
  if (!accepts(fn, operand))
    return emitOpError("is not defined on ") << StringRef(nameOf(operand));
  if (fn == Fn::Bitcast && byteWidth(operand) != byteWidth(result))
    return emitOpError("cannot change the width");
  if (fn != Fn::Cast && fn != Fn::Bitcast && result != (isComparison(fn) ? DType::Bool : operand))
    return emitOpError("has the wrong element type in its result");
  return verifyBroadcast(*this);
}

OpFoldResult MapOp::fold(FoldAdaptor adaptor) {
  Fn fn = getFn();
  if (llvm::all_of(adaptor.getInputs(), [](Attribute input) { return input; })) {
    auto operands = llvm::map_to_vector(
        adaptor.getInputs(), [](Attribute input) { return toScalar(cast<TypedAttr>(input)); });
    return toAttribute(getContext(), apply(fn, dtypeOf(getType()), operands));
  }
  OperandRange inputs = getInputs();
  Value same;
  if (fn == Fn::Cast || fn == Fn::Bitcast) {
    same = inputs[0];
  } else if (fn == Fn::Select) {
    if (std::optional<int64_t> condition = constantIntOf(inputs[0]))
      same = inputs[*condition ? 1 : 2];
    else if (inputs[1] == inputs[2])
      same = inputs[1];
  } else if (inputs.size() == 2) {
    same = neutralFold(fn, inputs[0], inputs[1]);
    if (!same && llvm::is_contained({Fn::Add, Fn::Mul, Fn::And, Fn::Or, Fn::Xor}, fn))
      same = neutralFold(fn, inputs[1], inputs[0]);
  }
  return same && same.getType() == getType() ? same : OpFoldResult();
}

LogicalResult ExternOp::verify() { return verifyBroadcast(*this); }

LogicalResult MmaOp::verify() {
  ArrayRef<int64_t> left = shapeOf(getA());
  ArrayRef<int64_t> right = shapeOf(getB());
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0] ||
      !llvm::equal(shapeOf(getType()), ArrayRef{left[0], right[1]}))
    return emitOpError("needs [M, K] and [K, N], and gives [M, N]");
  DType operand = dtypeOf(getA());
  if (operand != dtypeOf(getB()) && !(isFp8(operand) && isFp8(dtypeOf(getB()))))
    return emitOpError("has operands of different element types");
  if (accumulatorOf(operand) != dtypeOf(getType()) || (getAcc() && getAcc().getType() != getType()))
    return emitOpError("has the wrong accumulator type");
  return success();
}

LogicalResult ReduceOp::verifyRegions() { return verifyFold(*this, /*keepsExtent=*/false); }

LogicalResult ScanOp::verifyRegions() { return verifyFold(*this, /*keepsExtent=*/true); }

bool reducesWith(ReduceOp reduce, Fn fn) {
  auto combine = reduce.getBody()->getTerminator()->getOperand(0).getDefiningOp<MapOp>();
  return reduce.getNumResults() == 1 && combine && combine.getFn() == fn &&
         llvm::equal(combine.getInputs(), reduce.getBody()->getArguments());
}

} // namespace tile
