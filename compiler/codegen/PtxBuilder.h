// Builds the LLVM IR that one thread runs: index arithmetic, structured control flow, and inline
// PTX for all that LLVM has no portable word for.
#pragma once

#include "dialect/Ops.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

/// One scalar of one thread. A bool is i1, an fp8 is i8, and a tf32 is a float.
using Reg = llvm::Value *;
using Regs = llvm::SmallVector<Reg, 4>;

class PtxBuilder : public llvm::IRBuilder<> {
public:
  explicit PtxBuilder(llvm::Module &module) : IRBuilder(module.getContext()), module(module) {}

  llvm::Type *typeOf(DType type);
  Reg constant(Scalar value);
  Reg zero(DType type) { return llvm::Constant::getNullValue(typeOf(type)); }
  Reg i32(int64_t value) { return getInt32(static_cast<uint32_t>(value)); }
  Reg i64(int64_t value) { return getInt64(value); }
  static std::optional<int64_t> known(Reg value);

  // These fold neutral constants as they go. Division is of numbers that are not negative.
  Reg like(Reg model, int64_t value) {
    return llvm::ConstantInt::getSigned(model->getType(), value);
  }
  Reg add(Reg left, Reg right);
  Reg add(Reg left, int64_t right) { return add(left, like(left, right)); }
  Reg times(Reg left, int64_t right);
  Reg quotient(Reg left, int64_t right);
  Reg remainder(Reg left, int64_t right);
  Reg less(Reg left, Reg right) { return CreateICmpSLT(left, right); }
  Reg least(Reg left, Reg right) { return CreateSelect(less(left, right), left, right); }
  Reg clamp(Reg value, int64_t low, int64_t high);
  Reg both(Reg left, Reg right);
  Reg choose(Reg condition, Reg then, Reg otherwise);

  /// The elements' bits in words of 32, or in one of 16 if they are fewer. A bool takes a byte.
  Regs pack(llvm::ArrayRef<Reg> elements);
  Regs unpack(llvm::ArrayRef<Reg> words, DType type, int64_t count);

  /// An instruction with effects, run where `guard` holds. In `text` the results are numbered from
  /// $0, and the inputs follow. If there are `initial` values, the results start out as those.
  Regs ptx(const llvm::Twine &text, llvm::ArrayRef<llvm::Type *> results,
           llvm::ArrayRef<Reg> inputs, Reg guard = nullptr, llvm::ArrayRef<Reg> initial = {});
  void ptx(const llvm::Twine &text, llvm::ArrayRef<Reg> inputs = {}, Reg guard = nullptr) {
    ptx(text, {}, inputs, guard);
  }
  /// An instruction that only computes.
  Reg purePtx(const llvm::Twine &text, llvm::Type *result, llvm::ArrayRef<Reg> inputs);
  /// "{$first, ...}"
  static std::string operandList(size_t first, size_t count);
  /// The same, but a single word stands without braces.
  static std::string dataOperands(size_t first, size_t words);

  Regs branch(Reg condition, llvm::function_ref<Regs()> then, llvm::function_ref<Regs()> otherwise);
  void when(Reg condition, llvm::function_ref<void()> then);
  /// Runs `body` at least once, until the condition that it sets is false. Gives its last values.
  Regs repeat(llvm::ArrayRef<Reg> initial,
              llvm::function_ref<Regs(llvm::ArrayRef<Reg> values, Reg &again)> body);
  /// Counts an i32 from `begin` while it is below `end`.
  void countUp(Reg begin, Reg end, int64_t step, llvm::function_ref<void(Reg)> body);
  llvm::BasicBlock *newBlock();
  /// Memory that LLVM turns into a register.
  Reg newVariable(llvm::Type *type);

  llvm::Module &module;

private:
  llvm::CallInst *inlineAssembly(const std::string &text, llvm::ArrayRef<llvm::Type *> results,
                                 llvm::ArrayRef<Reg> inputs, llvm::ArrayRef<Reg> initial,
                                 bool hasEffects);
};

} // namespace tile
