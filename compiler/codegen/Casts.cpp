// Conversions between element types. Each rounds once, as protocol/Scalar.h says.
#include "compiler/codegen/ScalarMath.h"

using namespace llvm;

namespace tile {
namespace {

struct Fp8Format {
  int fractionBits;
  int leastExponent; ///< Of a normal number, biased as in an f32.
  double largest;
};

Fp8Format formatOf(DType type) {
  return type == DType::E4M3 ? Fp8Format{3, 121, 448} : Fp8Format{2, 113, 57344};
}

Reg bitsOf(Emitter &e, Reg value) { return e.CreateBitCast(value, e.getInt32Ty()); }
Reg floatOf(Emitter &e, Reg bits) { return e.CreateBitCast(bits, e.getFloatTy()); }
Reg isNan(Emitter &e, Reg value) { return e.CreateFCmpUNO(value, value); }

/// An e5m2 is the top half of an f16. So is an e4m3, one bit lower and 256 times too small.
Reg widenFp8(Emitter &e, Reg byte, DType type) {
  Reg bits = e.CreateZExt(byte, e.getInt16Ty());
  auto fromHalf = [&](Reg half) {
    return e.CreateFPExt(e.CreateBitCast(half, e.getHalfTy()), e.getFloatTy());
  };
  if (type == DType::E5M2)
    return fromHalf(e.CreateShl(bits, 8));
  if (e.target.fp8)
    return fromHalf(e.CreateTrunc(e.purePtx("cvt.rn.f16x2.e4m3x2 $0, $1;", e.getInt32Ty(), bits),
                                  e.getInt16Ty()));
  Reg magnitude = e.CreateAnd(bits, 0x7F);
  Reg small =
      fromHalf(e.CreateOr(e.CreateShl(magnitude, 7), e.CreateShl(e.CreateAnd(bits, 0x80), 8)));
  return e.choose(e.CreateICmpEQ(magnitude, e.getInt16(0x7F)), ConstantFP::getNaN(e.getFloatTy()),
                  e.CreateFMul(small, ConstantFP::get(e.getFloatTy(), 256)));
}

/// Adding a power of two whose last place is the fp8's makes the adder do the rounding, and leaves
/// the significand in the sum's low bits.
Reg narrowToFp8(Emitter &e, Reg value, DType type) {
  Fp8Format format = formatOf(type);
  Reg magnitude = e.CreateMinNum(e.CreateUnaryIntrinsic(Intrinsic::fabs, value),
                                 ConstantFP::get(e.getFloatTy(), format.largest));
  Reg exponent = e.clamp(e.CreateLShr(bitsOf(e, magnitude), 23), format.leastExponent, 255);
  Reg power = floatOf(e, e.CreateShl(e.add(exponent, 23 - format.fractionBits), 23));
  Reg significand = e.CreateAnd(bitsOf(e, e.CreateFAdd(magnitude, power)), 0xFF);
  Reg field = e.CreateShl(e.add(exponent, -format.leastExponent), format.fractionBits);
  Reg sign = e.CreateAnd(e.CreateLShr(bitsOf(e, value), 24), 0x80);
  Reg bits = e.choose(isNan(e, value), e.i32(0x7F), e.CreateOr(e.add(field, significand), sign));
  return e.CreateTrunc(bits, e.getInt8Ty());
}

Reg narrowToTf32(Emitter &e, Reg value) {
  Reg bits = bitsOf(e, value);
  Reg rounded = e.add(e.add(bits, 0xFFF), e.CreateAnd(e.CreateLShr(bits, 13), 1));
  return floatOf(e, e.CreateAnd(e.choose(isNan(e, value), e.i32(INT32_MAX), rounded), ~0x1FFFU));
}

/// To f32 with no loss where that is possible, else rounded to odd: a later rounding to a narrower
/// float then gives what a single one would.
Reg toOddFloat(Emitter &e, Reg value, DType from) {
  if (isFp8(from))
    return widenFp8(e, value, from);
  if (from == DType::TF32)
    return floatOf(e, e.CreateAnd(bitsOf(e, value), ~0x1FFFU));
  // Left to LLVM, the upper half of a word takes two instructions.
  auto *half = dyn_cast<ExtractElementInst>(value);
  if (from == DType::BF16 && half && e.known(half->getIndexOperand()) == 1)
    return floatOf(e, e.CreateAnd(bitsOf(e, half->getVectorOperand()), 0xFFFF0000));
  if (isFloat(from) && from != DType::F64)
    return e.CreateFPExt(value, e.getFloatTy());
  auto convert = isSigned(from) ? Instruction::SIToFP : Instruction::UIToFP;
  if (byteWidth(from) < 4)
    return e.CreateCast(convert, value, e.getFloatTy());

  char kind = isFloat(from) ? 'f' : isSigned(from) ? 's' : 'u';
  Reg cut = e.purePtx(formatv("cvt.rz.f32.{0}{1} $0, $1;", kind, byteWidth(from) * 8),
                      e.getFloatTy(), value);
  Reg inexact = isFloat(from)    ? e.CreateFCmpONE(e.CreateFPExt(cut, value->getType()), value)
                : isSigned(from) ? e.CreateICmpNE(e.CreateFPToSI(cut, value->getType()), value)
                                 : e.CreateICmpNE(e.CreateFPToUI(cut, value->getType()), value);
  return floatOf(e, e.CreateOr(bitsOf(e, cut), e.CreateZExt(inexact, e.getInt32Ty())));
}

/// From f32 to a narrower float.
Regs narrowPair(Emitter &e, Reg low, Reg high, DType to) {
  if (to == DType::TF32)
    return {narrowToTf32(e, low), narrowToTf32(e, high)};
  if (isFp8(to) && !e.target.fp8)
    return {narrowToFp8(e, low, to), narrowToFp8(e, high, to)};
  std::string text = formatv("cvt.rn{0}.{1}x2.f32 $0, $1, $2;", isFp8(to) ? ".satfinite" : "",
                             StringRef(nameOf(to)));
  return e.unpack(e.purePtx(text, e.getIntNTy(16 * byteWidth(to)), {high, low}), to, 2);
}

/// To bool, an integer, f32 or f64.
Reg convertDirectly(Emitter &e, Reg value, DType from, DType to) {
  Type *type = e.typeOf(to);
  if (!isFloat(from)) {
    if (to == DType::Bool)
      return e.CreateIsNotNull(value);
    if (isInteger(to))
      return e.CreateIntCast(value, type, isSigned(from));
    return isSigned(from) ? e.CreateSIToFP(value, type) : e.CreateUIToFP(value, type);
  }
  if (from != DType::F64)
    value = toOddFloat(e, value, from);
  if (to == DType::Bool)
    return e.CreateFCmpUNE(value, Constant::getNullValue(value->getType()));
  if (isFloat(to))
    return e.CreateFPCast(value, type);
  return e.CreateIntrinsic(type, isSigned(to) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                           value);
}

} // namespace

Regs emitCast(Emitter &e, ArrayRef<Reg> values, DType from, DType to) {
  if (from == to)
    return Regs(values);
  Regs results;
  if (!isHalf(to) && !isStorageOnly(to)) {
    for (Reg value : values)
      results.push_back(convertDirectly(e, value, from, to));
    return results;
  }
  for (size_t i = 0; i < values.size(); i += 2) {
    Reg low = toOddFloat(e, values[i], from);
    results.append(
        narrowPair(e, low, i + 1 < values.size() ? toOddFloat(e, values[i + 1], from) : low, to));
  }
  results.truncate(values.size());
  return results;
}

Reg emitBitcast(Emitter &e, Reg value, DType to) { return e.unpack(e.pack(value), to, 1)[0]; }

} // namespace tile
