#include "compiler/codegen/ScalarMath.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

#include <numbers>

using namespace llvm;

namespace tile {
namespace {

struct Division {
  Reg quotient;
  Reg remainder;
};

/// The hardware truncates, and leaves a zero divisor and the least value over -1 undefined.
Division floorDivide(Emitter &e, bool isSigned, Reg x, Reg y) {
  Reg zero = e.like(x, 0);
  Reg byZero = e.CreateIsNull(y);
  if (!isSigned) {
    Reg divisor = e.choose(byZero, e.like(x, 1), y);
    return {e.choose(byZero, zero, e.CreateUDiv(x, divisor)), e.CreateURem(x, divisor)};
  }
  Reg special = e.CreateOr(byZero, e.CreateICmpEQ(y, e.like(y, -1)));
  Reg divisor = e.choose(special, e.like(x, 1), y);
  Reg truncated = e.CreateSDiv(x, divisor);
  Reg rest = e.CreateSub(x, e.CreateMul(truncated, divisor));
  Reg adjust = e.both(e.CreateIsNotNull(rest), e.less(e.CreateXor(rest, divisor), zero));
  return {
      e.choose(special, e.CreateMul(x, y), e.add(truncated, e.CreateSExt(adjust, x->getType()))),
      e.choose(adjust, e.add(rest, divisor), rest)};
}

Reg shift(Emitter &e, Fn fn, bool isSigned, Reg x, Reg count) {
  Reg last = e.like(x, x->getType()->getScalarSizeInBits() - 1);
  Reg inside = e.CreateICmpULE(count, last);
  // LLVM would join this and the multiply into `bfe.s64`, which is seven instructions.
  if (fn == Fn::Shr && isSigned && e.known(inside) == 1 && x->getType()->isIntegerTy(64) &&
      isa<MulOperator>(x))
    return e.purePtx(formatv("shr.s64 $0, $1, {0};", *e.known(count)), x->getType(), x);
  if (fn == Fn::Shr && isSigned)
    return e.CreateAShr(x, e.choose(inside, count, last));
  // Given the count itself, LLVM leaves the test to PTX's shifts, which see only 32 bits of it.
  Reg low = e.CreateAnd(count, last);
  return e.choose(inside, fn == Fn::Shl ? e.CreateShl(x, low) : e.CreateLShr(x, low), e.like(x, 0));
}

/// Seeing a word widened for a multiply, LLVM widens the arithmetic that made it, and then the
/// multiply too.
Reg multiplyUnsigned(Emitter &e, Reg x, Reg y) {
  auto *widened = dyn_cast<ZExtInst>(x);
  std::optional<int64_t> factor = e.known(y);
  if (!widened || !widened->getSrcTy()->isIntegerTy(32) || !factor || !isUInt<32>(*factor))
    return e.CreateMul(x, y);
  return e.purePtx(formatv("mul.wide.u32 $0, $1, {0};", *factor), x->getType(),
                   widened->getOperand(0));
}

Reg integerFn(Emitter &e, Fn fn, bool isSigned, Reg x, Reg y) {
  auto below = [&](Reg a, Reg b) { return isSigned ? e.less(a, b) : e.CreateICmpULT(a, b); };
  switch (fn) {
  case Fn::Add:
    return e.CreateAdd(x, y);
  case Fn::Sub:
    return e.CreateSub(x, y);
  case Fn::Mul:
    return isSigned ? e.CreateMul(x, y) : multiplyUnsigned(e, x, y);
  case Fn::FloorDiv:
    return floorDivide(e, isSigned, x, y).quotient;
  case Fn::Mod:
    return floorDivide(e, isSigned, x, y).remainder;
  case Fn::CeilDiv: {
    Division division = floorDivide(e, isSigned, x, y);
    return e.add(division.quotient,
                 e.CreateZExt(e.CreateIsNotNull(division.remainder), x->getType()));
  }
  case Fn::NextPow2: {
    Reg zeros = e.CreateBinaryIntrinsic(Intrinsic::ctlz, e.add(x, -1), e.getFalse());
    Reg bits = e.CreateSub(e.like(x, x->getType()->getScalarSizeInBits()), zeros);
    Reg one = e.like(x, 1);
    return e.choose(below(one, x), shift(e, Fn::Shl, false, one, bits), one);
  }
  case Fn::Neg:
    return e.CreateNeg(x);
  case Fn::Abs:
    return e.choose(below(x, e.like(x, 0)), e.CreateNeg(x), x);
  case Fn::Min:
    return e.choose(below(x, y), x, y);
  case Fn::Max:
    return e.choose(below(x, y), y, x);
  case Fn::And:
    return x->getType()->isIntegerTy(1) ? e.both(x, y) : e.CreateAnd(x, y);
  case Fn::Or:
    return e.CreateOr(x, y);
  case Fn::Xor:
    return e.CreateXor(x, y);
  case Fn::Not:
    return e.CreateNot(x);
  case Fn::Eq:
    return e.CreateICmpEQ(x, y);
  case Fn::Ne:
    return e.CreateICmpNE(x, y);
  case Fn::Lt:
    return below(x, y);
  case Fn::Le:
    return isSigned ? e.CreateICmpSLE(x, y) : e.CreateICmpULE(x, y);
  default:
    return shift(e, fn, isSigned, x, y);
  }
}

Reg callLibdevice(Emitter &e, StringRef name, ArrayRef<Reg> operands) {
  Type *type = operands[0]->getType();
  auto *signature = FunctionType::get(type, SmallVector<Type *>(operands.size(), type), false);
  std::string symbol = ("__nv_" + name + (type->isFloatTy() ? "f" : "")).str();
  return e.CreateCall(e.module.getOrInsertFunction(symbol, signature), operands);
}

/// Null if the hardware has no approximation of the function.
Reg approximate(Emitter &e, Fn fn, Reg x, Reg y) {
  auto unary = [&](const char *name, Reg value) {
    return e.purePtx(Twine(name) + ".f32 $0, $1;", e.getFloatTy(), value);
  };
  auto scaled = [&](Reg value, double factor) {
    return e.CreateFMul(value, ConstantFP::get(e.getFloatTy(), factor));
  };
  switch (fn) {
  case Fn::Div:
    return e.purePtx("div.full.ftz.f32 $0, $1, $2;", e.getFloatTy(), {x, y});
  case Fn::Exp:
    return approximate(e, Fn::Exp2, scaled(x, std::numbers::log2e), y);
  case Fn::Exp2:
    // The most frequent of these, and an intrinsic compiles faster than inline PTX.
    return e.CreateUnaryIntrinsic(Intrinsic::nvvm_ex2_approx_ftz, x);
  case Fn::Log:
    return scaled(unary("lg2.approx.ftz", x), std::numbers::ln2);
  case Fn::Log2:
    return unary("lg2.approx.ftz", x);
  case Fn::Sqrt:
    return unary("sqrt.approx.ftz", x);
  case Fn::Rsqrt:
    return unary("rsqrt.approx.ftz", x);
  case Fn::Tanh:
    return unary("tanh.approx", x);
  default:
    return nullptr;
  }
}

/// In f64, as the interpreter does it.
Reg floatFloorDivide(Emitter &e, Fn fn, Reg x, Reg y) {
  Reg zero = e.zero(DType::F64);
  Reg rest = callLibdevice(e, "fmod", {x, y});
  Reg adjust = e.both(e.CreateFCmpONE(rest, zero),
                      e.CreateXor(e.CreateFCmpOLT(rest, zero), e.CreateFCmpOLT(y, zero)));
  if (fn == Fn::Mod)
    return e.choose(e.CreateFCmpOEQ(rest, zero), e.CreateCopySign(zero, y),
                    e.choose(adjust, e.CreateFAdd(rest, y), rest));
  Reg whole = e.CreateUnaryIntrinsic(Intrinsic::rint, e.CreateFDiv(e.CreateFSub(x, rest), y));
  return e.choose(e.CreateFCmpOEQ(y, zero), e.CreateFDiv(x, y),
                  e.CreateFSub(whole, e.CreateUIToFP(adjust, x->getType())));
}

Reg floatFn(Emitter &e, Fn fn, ArrayRef<Reg> operands, bool fast = false) {
  Reg x = operands.front();
  Reg y = operands.back();
  FastMathFlags fuse;
  fuse.setAllowContract(e.mayFuse && (fast || fn != Fn::Mul));
  // With the constant added last, a tile of coordinates needs no registers.
  if (auto known = e.realOffsets.find(y);
      known != e.realOffsets.end() && (fn == Fn::Add || fn == Fn::Sub)) {
    auto [thread, offset] = known->second;
    return floatFn(e, fn, {floatFn(e, fn, {x, thread}), ConstantFP::get(x->getType(), offset)});
  }
  switch (fn) {
  case Fn::Add:
    return e.CreateFAddFMF(x, y, fuse);
  case Fn::Sub:
    return e.CreateFSubFMF(x, y, fuse);
  case Fn::Mul:
    return e.CreateFMulFMF(x, y, fuse);
  case Fn::Div:
    return e.CreateFDiv(x, y);
  case Fn::FloorDiv:
  case Fn::Mod:
    return floatFloorDivide(e, fn, x, y);
  case Fn::Neg:
    return e.CreateFNeg(x);
  case Fn::Abs:
    return e.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  case Fn::Min:
    return e.CreateBinaryIntrinsic(Intrinsic::minimumnum, x, y);
  case Fn::Max:
    return e.CreateBinaryIntrinsic(Intrinsic::maximumnum, x, y);
  case Fn::Eq:
    return e.CreateFCmpOEQ(x, y);
  case Fn::Ne:
    return e.CreateFCmpUNE(x, y);
  case Fn::Lt:
    return e.CreateFCmpOLT(x, y);
  case Fn::Le:
    return e.CreateFCmpOLE(x, y);
  case Fn::Fma:
    return e.CreateFMA(x, operands[1], y);
  case Fn::Sqrt:
    return e.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
  case Fn::Rsqrt:
    return e.CreateFDiv(ConstantFP::get(x->getType(), 1), floatFn(e, Fn::Sqrt, x));
  case Fn::Floor:
    return e.CreateUnaryIntrinsic(Intrinsic::floor, x);
  case Fn::Ceil:
    return e.CreateUnaryIntrinsic(Intrinsic::ceil, x);
  case Fn::Round:
    return e.CreateUnaryIntrinsic(Intrinsic::rint, x);
  default:
    return callLibdevice(e, nameOf(fn), operands);
  }
}

} // namespace

Reg emitFn(Emitter &e, Fn fn, DType type, ArrayRef<Reg> operands, bool fast) {
  if (fn == Fn::Select)
    return e.choose(operands[0], operands[1], operands[2]);
  if (!isFloat(type))
    return integerFn(e, fn, isSigned(type), operands.front(), operands.back());
  if (Reg quick = fast && type == DType::F32 ? approximate(e, fn, operands.front(), operands.back())
                                             : nullptr)
    return quick;

  bool wide = type == DType::F64 || fn == Fn::FloorDiv || fn == Fn::Mod;
  DType working = wide ? DType::F64 : DType::F32;
  Regs widened = map_to_vector<4>(operands, [&](Reg x) { return emitCast(e, x, type, working); });
  if (isStorageOnly(type) && (fn == Fn::Min || fn == Fn::Max)) {
    // Narrowing again would saturate an infinity.
    Reg extreme = e.CreateBitCast(floatFn(e, fn, widened), e.getInt32Ty());
    return e.choose(e.CreateICmpEQ(extreme, e.CreateBitCast(widened[0], e.getInt32Ty())),
                    operands[0], operands[1]);
  }
  Reg result = floatFn(e, fn, widened, fast);
  return isComparison(fn) ? result : emitCast(e, result, working, type);
}

} // namespace tile
