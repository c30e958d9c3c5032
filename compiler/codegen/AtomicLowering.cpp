// Atomics: one instruction where the hardware has it, else a loop round a compare-and-swap.
// Sums of floats whose old values nobody wants move in vectors, as stores do.
#include "compiler/analysis/AccessFacts.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/ScalarMath.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

/// The operation and type of `atom`; empty if there is no such instruction.
std::string nativeOperation(AtomicOp op) {
  AtomicKind kind = op.getKind();
  DType type = dtypeOf(op.getType());
  int bits = byteWidth(type) * 8;
  StringRef name = kind == AtomicKind::Swap ? "exch" : stringifyAtomicKind(kind);
  if (kind == AtomicKind::Add && type == DType::F16)
    return "add.noftz.f16";
  if (kind == AtomicKind::Add && type == DType::BF16 && Settings(op).target().vectorAtomics)
    return "add.noftz.bf16";
  if (bits < 32)
    return {};
  if (kind == AtomicKind::Add)
    return formatv("add.{0}{1}", isFloat(type) ? 'f' : 'u', bits);
  if (kind == AtomicKind::Max || kind == AtomicKind::Min)
    return isFloat(type) ? "" : formatv("{0}.{1}{2}", name, isSigned(type) ? 's' : 'u', bits).str();
  return formatv("{0}.b{1}", name, bits);
}

Reg asInteger(Emitter &e, Reg value, DType type) {
  if (type == DType::Bool)
    return e.CreateZExt(value, e.getInt8Ty());
  return e.CreateBitCast(value, e.getIntNTy(byteWidth(type) * 8));
}

Reg fromInteger(Emitter &e, Reg bits, DType type) {
  return type == DType::Bool ? e.CreateIsNotNull(bits) : e.CreateBitCast(bits, e.typeOf(type));
}

Reg updated(Emitter &e, AtomicOp op, Reg old, Reg value, Reg expected) {
  DType type = dtypeOf(op.getType());
  if (op.getKind() == AtomicKind::Swap)
    return value;
  if (op.getKind() == AtomicKind::Cas)
    return e.choose(e.CreateICmpEQ(asInteger(e, old, type), asInteger(e, expected, type)), value,
                    old);
  return emitFn(e, *parseFn(stringifyAtomicKind(op.getKind())), type, {old, value}, false);
}

/// Swaps the aligned word, of 16 bits at least, that holds the element.
Reg swapUntilDone(Emitter &e, AtomicOp op, Reg address, Reg value, Reg expected) {
  DType type = dtypeOf(op.getType());
  int bits = std::max(byteWidth(type) * 8, 16);
  llvm::Type *word = e.getIntNTy(bits);
  llvm::Type *element = e.getIntNTy(byteWidth(type) * 8);
  Reg aligned = e.CreateAnd(address, e.i64(-bits / 8));
  Reg shift = e.CreateTrunc(e.times(e.CreateSub(address, aligned), 8), word);
  auto placed = [&](Reg part) { return e.CreateShl(e.CreateZExt(part, word), shift); };
  Reg old = nullptr;
  // The first guess is zero: a wrong one fetches the word, atomically.
  e.repeat(llvm::Constant::getNullValue(word), [&](ArrayRef<Reg> guess, Reg &again) {
    Reg oldBits = e.CreateTrunc(e.CreateLShr(guess[0], shift), element);
    old = fromInteger(e, oldBits, type);
    Reg change = e.CreateXor(oldBits, asInteger(e, updated(e, op, old, value, expected), type));
    Regs found = e.ptx(formatv("atom.relaxed.gpu.global.cas.b{0} $0, [$1], $2, $3;", bits), word,
                       {aligned, guess[0], e.CreateXor(guess[0], placed(change))});
    again = e.CreateICmpNE(found[0], guess[0]);
    return found;
  });
  return old;
}

Reg emitAtomic(Emitter &e, AtomicOp op, Reg address, Reg value, Reg expected, Reg guard) {
  DType type = dtypeOf(op.getType());
  std::string operation = nativeOperation(op);
  if (operation.empty())
    return e.branch(
        guard, [&] { return Regs{swapUntilDone(e, op, address, value, expected)}; },
        [&] { return Regs{e.zero(type)}; })[0];

  Reg bits = asInteger(e, value, type);
  if (op->use_empty() && commutes(op.getKind())) {
    e.ptx("red.relaxed.gpu.global." + operation + " [$0], $1;", {address, bits}, guard);
    return e.zero(type);
  }
  Regs operands{address, bits};
  if (expected)
    operands.insert(operands.begin() + 1, asInteger(e, expected, type));
  Regs old =
      e.ptx("atom.relaxed.gpu.global." + operation + " $0, [$1], $2" + (expected ? ", $3;" : ";"),
            bits->getType(), operands, guard, e.like(bits, 0));
  return fromInteger(e, old[0], type);
}

/// Each element is added atomically; the vector as a whole is not.
void addVector(Emitter &e, DType type, Address address, ArrayRef<Reg> elements, Reg guard) {
  Regs operands = e.pack(elements);
  size_t words = operands.size();
  std::string form = type == DType::F32 ? "" : ".noftz";
  if (words > 1)
    form += formatv(".v{0}", words);
  form += formatv(".{0}{1}", nameOf(type), elements.size() > words ? "x2" : "");
  std::string text = formatv("red.relaxed.gpu.global.add{0} [${1}+{2}], {3};", form, words,
                             address.offset, e.dataOperands(0, words));
  operands.push_back(address.base);
  e.ptx(text, operands, guard);
}

} // namespace

void lower(Emitter &e, AtomicOp op) {
  if (takesVectors(op))
    return writeInVectors(e, op, op.getValue(),
                          [&](Address address, ArrayRef<Reg> elements, Reg guard) {
                            addVector(e, dtypeOf(op.getType()), address, elements, guard);
                          });
  remark(op) << (nativeOperation(op).empty() ? "a compare-and-swap loop" : "an atomic instruction")
             << " for each element";
  const Layout &layout = layoutOf(op.getType());
  Addressing addressing(e, op);
  Reg owner = e.isOwner(layout);
  Regs results;
  for (const Coordinates &offsets : layout.registerOffsets()) {
    Address address = addressing.address(offsets);
    results.push_back(emitAtomic(e, op, e.add(address.base, address.offset),
                                 e.at(op.getValue(), offsets),
                                 op.getExpected() ? e.at(op.getExpected(), offsets) : nullptr,
                                 e.both(owner, addressing.takesPart(offsets))));
  }
  defineFromOwners(e, op, results);
}

} // namespace tile
