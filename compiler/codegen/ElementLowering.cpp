// Ops in which each element stands alone.
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/ScalarMath.h"
#include "protocol/Artifact.h"

using namespace mlir;

namespace tile {
namespace {

/// Calls `apply` with the operands of each register of the op's result.
void defineEach(Emitter &e, Operation *op, function_ref<Reg(ArrayRef<Reg>)> apply) {
  Regs results;
  for (const Coordinates &offsets : layoutOf(op->getResult(0)).registerOffsets())
    results.push_back(apply(llvm::map_to_vector<4>(
        op->getOperands(), [&](Value operand) { return e.at(operand, offsets); })));
  e.define(op->getResult(0), results);
}

/// Division in 64 bits is a long subroutine, and that of indices seldom needs it.
bool dividesInWords(Emitter &e, MapOp op) {
  return op.getType().isSignlessInteger(64) &&
         llvm::is_contained({Fn::FloorDiv, Fn::Mod, Fn::CeilDiv}, op.getFn()) &&
         llvm::all_of(op.getInputs(),
                      [&](Value input) { return e.facts.range(input).within(0, UINT32_MAX); });
}

/// One reciprocal serves many elements. It may be subnormal, so that a huge divisor still works.
void divideByBroadcast(Emitter &e, MapOp op) {
  llvm::DenseMap<Reg, Reg> reciprocals;
  for (Reg divisor : e[op.getInputs()[1]])
    reciprocals[divisor] = e.purePtx("rcp.approx.f32 $0, $1;", e.getFloatTy(), divisor);
  defineEach(e, op, [&](ArrayRef<Reg> operands) {
    return emitFn(e, Fn::Mul, DType::F32, {operands[0], reciprocals[operands[1]]}, false);
  });
}

bool isRealIota(MapOp op) {
  return op.getFn() == Fn::Cast && op.getInputs()[0].getDefiningOp<IotaOp>() &&
         byteWidth(dtypeOf(op.getInputs()[0])) >= 4 && dtypeOf(op.getType()) == DType::F32;
}

/// Conversions are slow, and such small numbers add exactly.
void lowerRealIota(Emitter &e, MapOp op) {
  const Layout &layout = layoutOf(op.getType());
  Reg thread = e.CreateUIToFP(e.threadOffsets(layout)[0], e.getFloatTy());
  Regs results;
  for (const Coordinates &offsets : layout.registerOffsets()) {
    results.push_back(e.CreateFAdd(thread, llvm::ConstantFP::get(e.getFloatTy(), offsets[0])));
    if (!isa<llvm::Constant>(thread))
      e.realOffsets[results.back()] = {thread, offsets[0]};
  }
  e.define(op, results);
}

} // namespace

void lower(Emitter &e, ConstantOp op) { e.define(op, {e.constant(toScalar(op.getValue()))}); }

void lower(Emitter &e, IotaOp op) {
  const Layout &layout = layoutOf(op.getType());
  Reg thread = e.threadOffsets(layout)[0];
  Regs results;
  for (const Coordinates &offsets : layout.registerOffsets())
    results.push_back(
        e.CreateZExtOrTrunc(e.add(thread, offsets[0]), e.typeOf(dtypeOf(op.getType()))));
  e.define(op, results);
}

void lower(Emitter &e, BelowOp op) {
  const Layout &layout = layoutOf(op.getType());
  auto [least, greatest] = op.getBoundRange();
  Reg room = e.CreateTrunc(e.clamp(e.scalar(op.getBound()), least, greatest), e.getInt32Ty());
  __int128 leastRoom = e.facts.range(op.getBound()).low;
  for (auto [axis, weight, thread] : llvm::enumerate(op.getWeights(), e.threadOffsets(layout))) {
    room = e.add(room, e.times(thread, -weight));
    leastRoom -= std::max<int64_t>(weight, 0) * layout.largestThreadOffset(axis);
  }
  Regs results;
  for (const Coordinates &offsets : layout.registerOffsets()) {
    int64_t sum =
        std::inner_product(offsets.begin(), offsets.end(), op.getWeights().begin(), int64_t{0});
    if (op.getJust())
      results.push_back(e.CreateICmpEQ(e.i32(sum + 1), room));
    else
      results.push_back(sum < leastRoom ? e.getTrue() : e.less(e.i32(sum), room));
  }
  e.define(op, results);
}

void lower(Emitter &e, MapOp op) {
  DType operand = dtypeOf(op.getInputs().back());
  DType result = dtypeOf(op.getType());
  if (isRealIota(op))
    return lowerRealIota(e, op);
  if (op.getFn() == Fn::Cast)
    return e.define(op, emitCast(e, e[op.getInputs()[0]], operand, result));
  if (op.getFn() == Fn::Div && op.getFast() && operand == DType::F32 &&
      shapeOf(op.getInputs()[1]) != shapeOf(op.getType()))
    return divideByBroadcast(e, op);
  defineEach(e, op, [&](ArrayRef<Reg> operands) {
    if (op.getFn() == Fn::Bitcast)
      return emitBitcast(e, operands[0], result);
    if (!dividesInWords(e, op))
      return emitFn(e, op.getFn(), operand, operands, op.getFast());
    Regs words = emitCast(e, operands, operand, DType::U32);
    return emitCast(e, emitFn(e, op.getFn(), DType::U32, words, false), DType::U32, result);
  });
}

void lower(Emitter &e, ExternOp op) {
  auto passed = ExternFunction::passedAs;
  DType result = dtypeOf(op.getType());
  auto parameters = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return e.typeOf(passed(dtypeOf(input))); });
  llvm::FunctionCallee callee = e.module.getOrInsertFunction(
      ExternFunction{op.getCallee().str()}.symbol(),
      llvm::FunctionType::get(e.typeOf(passed(result)), parameters, false));
  defineEach(e, op, [&](ArrayRef<Reg> operands) {
    Regs arguments;
    for (auto [operand, input] : llvm::zip(operands, op.getInputs()))
      arguments.push_back(emitCast(e, operand, dtypeOf(input), passed(dtypeOf(input))));
    return emitCast(e, e.CreateCall(callee, arguments), passed(result), result);
  });
}

} // namespace tile
