#include "compiler/codegen/PtxBuilder.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace tile {
namespace {

char registerClass(Type *type) {
  if (type->isFloatTy())
    return 'f';
  if (type->isDoubleTy())
    return 'd';
  if (type->isPointerTy() || type->isIntegerTy(64))
    return 'l';
  return type->isIntegerTy(1) ? 'b' : type->isIntegerTy(16) ? 'h' : 'r';
}

} // namespace

Type *PtxBuilder::typeOf(DType type) {
  switch (type) {
  case DType::Bool:
    return getInt1Ty();
  case DType::F16:
    return getHalfTy();
  case DType::BF16:
    return getBFloatTy();
  case DType::F32:
  case DType::TF32:
    return getFloatTy();
  case DType::F64:
    return getDoubleTy();
  default:
    return getIntNTy(byteWidth(type) * 8);
  }
}

Reg PtxBuilder::constant(Scalar value) {
  Type *type = typeOf(value.type);
  return CreateBitCast(getInt(APInt(64, value.bits).trunc(type->getScalarSizeInBits())), type);
}

std::optional<int64_t> PtxBuilder::known(Reg value) {
  auto *constant = dyn_cast<ConstantInt>(value);
  if (!constant)
    return std::nullopt;
  return constant->getBitWidth() == 1 ? constant->isOne() : constant->getSExtValue();
}

Reg PtxBuilder::add(Reg left, Reg right) {
  return known(left) == 0 ? right : known(right) == 0 ? left : CreateAdd(left, right);
}

Reg PtxBuilder::times(Reg left, int64_t right) {
  return right == 0 ? like(left, 0) : right == 1 ? left : CreateMul(left, like(left, right));
}

Reg PtxBuilder::quotient(Reg left, int64_t right) {
  return right == 1 ? left : CreateUDiv(left, like(left, right));
}

Reg PtxBuilder::remainder(Reg left, int64_t right) {
  return right == 1 ? like(left, 0) : CreateURem(left, like(left, right));
}

Reg PtxBuilder::clamp(Reg value, int64_t low, int64_t high) {
  Reg capped = least(value, like(value, high));
  return CreateSelect(less(capped, like(value, low)), like(value, low), capped);
}

Reg PtxBuilder::both(Reg left, Reg right) {
  if (known(left) == 1 || known(right) == 0)
    return right;
  return known(right) == 1 || known(left) == 0 ? left : CreateAnd(left, right);
}

Reg PtxBuilder::choose(Reg condition, Reg then, Reg otherwise) {
  if (std::optional<int64_t> decided = known(condition))
    return *decided ? then : otherwise;
  return then == otherwise ? then : CreateSelect(condition, then, otherwise);
}

Regs PtxBuilder::pack(ArrayRef<Reg> elements) {
  Type *type = elements[0]->getType();
  size_t bits = std::max(type->getScalarSizeInBits(), 8U);
  Regs words;
  if (bits == 64) {
    for (Reg element : elements) {
      Reg halves = CreateBitCast(element, FixedVectorType::get(getInt32Ty(), 2));
      words.append({CreateExtractElement(halves, uint64_t{0}), CreateExtractElement(halves, 1)});
    }
    return words;
  }
  size_t perWord = std::min(32 / bits, elements.size());
  Type *wordType = perWord * bits == 32 ? getInt32Ty() : getInt16Ty();
  for (; !elements.empty(); elements = elements.drop_front(perWord)) {
    Reg word = Constant::getNullValue(wordType);
    if (bits == 8 && perWord == 4) {
      // From two halves, ptxas can have a conversion write its result in place.
      word = PoisonValue::get(FixedVectorType::get(getInt16Ty(), 2));
      for (uint64_t half : {0, 1})
        word = CreateInsertElement(word, pack(elements.slice(2 * half, 2))[0], half);
    } else if (bits == 8) {
      for (size_t i = 0; i < perWord; ++i)
        word = CreateOr(CreateShl(CreateZExt(elements[i], wordType), 8 * i), word);
    } else if (perWord == 2) {
      word = PoisonValue::get(FixedVectorType::get(type, 2));
      word =
          CreateInsertElement(CreateInsertElement(word, elements[0], uint64_t{0}), elements[1], 1);
    } else {
      word = elements[0];
    }
    words.push_back(CreateBitCast(word, wordType));
  }
  return words;
}

Regs PtxBuilder::unpack(ArrayRef<Reg> words, DType dtype, int64_t count) {
  Type *type = typeOf(dtype);
  int bytes = byteWidth(dtype);
  Regs elements;
  for (int64_t i = 0; i < count; ++i) {
    Reg word = words[i * bytes / 4];
    if (bytes == 8) {
      Reg halves = PoisonValue::get(FixedVectorType::get(getInt32Ty(), 2));
      word =
          CreateInsertElement(CreateInsertElement(halves, word, uint64_t{0}), words[2 * i + 1], 1);
    } else if (bytes == 1) {
      word = CreateTrunc(CreateLShr(word, i % 4 * 8), getInt8Ty());
    } else if (bytes == 2 && count > 1) {
      word = CreateExtractElement(CreateBitCast(word, FixedVectorType::get(type, 2)), i % 2);
    }
    elements.push_back(dtype == DType::Bool ? CreateIsNotNull(word) : CreateBitCast(word, type));
  }
  return elements;
}

CallInst *PtxBuilder::inlineAssembly(const std::string &text, ArrayRef<Type *> results,
                                     ArrayRef<Reg> inputs, ArrayRef<Reg> initial, bool hasEffects) {
  SmallVector<std::string> constraints;
  for (Type *type : results)
    constraints.push_back({'=', registerClass(type)});
  for (Reg input : inputs)
    constraints.emplace_back(1, registerClass(input->getType()));
  for (size_t i = 0; i < initial.size(); ++i)
    constraints.push_back(std::to_string(i));
  if (hasEffects)
    constraints.emplace_back("~{memory}");

  Regs operands(inputs);
  append_range(operands, initial);
  Type *result = results.empty()       ? getVoidTy()
                 : results.size() == 1 ? results[0]
                                       : StructType::get(getContext(), results);
  auto types = map_to_vector(operands, [](Reg operand) { return operand->getType(); });
  auto *signature = FunctionType::get(result, types, /*isVarArg=*/false);
  CallInst *call =
      CreateCall(InlineAsm::get(signature, text, join(constraints, ","), hasEffects), operands);
  call->setDoesNotThrow();
  return call;
}

Regs PtxBuilder::ptx(const Twine &text, ArrayRef<Type *> results, ArrayRef<Reg> inputs, Reg guard,
                     ArrayRef<Reg> initial) {
  if (guard && known(guard) == 0)
    return Regs(initial);
  std::string line = text.str();
  Regs operands(inputs);
  if (guard && !known(guard)) {
    line = formatv("@${0} {1}", results.size() + inputs.size(), line);
    operands.push_back(guard);
  }
  CallInst *call = inlineAssembly(line, results, operands, initial, /*hasEffects=*/true);
  call->setConvergent();
  Regs values;
  for (unsigned i = 0; i < results.size(); ++i)
    values.push_back(results.size() == 1 ? call : CreateExtractValue(call, i));
  return values;
}

Reg PtxBuilder::purePtx(const Twine &text, Type *result, ArrayRef<Reg> inputs) {
  CallInst *call = inlineAssembly(text.str(), result, inputs, {}, /*hasEffects=*/false);
  call->setDoesNotAccessMemory();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

std::string PtxBuilder::operandList(size_t first, size_t count) {
  std::string text = "{";
  for (size_t i = 0; i < count; ++i)
    text += (i ? ", $" : "$") + std::to_string(first + i);
  return text + "}";
}

BasicBlock *PtxBuilder::newBlock() {
  return BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
}

Reg PtxBuilder::newVariable(Type *type) {
  BasicBlock &entry = GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder(&entry, entry.begin()).CreateAlloca(type);
}

std::string PtxBuilder::dataOperands(size_t first, size_t words) {
  return words > 1 ? operandList(first, words) : "$" + std::to_string(first);
}

Regs PtxBuilder::branch(Reg condition, function_ref<Regs()> then, function_ref<Regs()> otherwise) {
  if (std::optional<int64_t> decided = known(condition))
    return *decided ? then() : otherwise();
  BasicBlock *blocks[] = {newBlock(), newBlock()};
  CreateCondBr(condition, blocks[0], blocks[1]);
  Regs values[2];
  for (int side : {0, 1}) {
    SetInsertPoint(blocks[side]);
    values[side] = side ? otherwise() : then();
    blocks[side] = GetInsertBlock();
  }
  BasicBlock *join = newBlock();
  for (BasicBlock *block : blocks)
    BranchInst::Create(join, block);
  SetInsertPoint(join);
  Regs merged;
  for (auto [first, second] : zip_equal(values[0], values[1])) {
    PHINode *phi = CreatePHI(first->getType(), 2);
    phi->addIncoming(first, blocks[0]);
    phi->addIncoming(second, blocks[1]);
    merged.push_back(phi);
  }
  return merged;
}

void PtxBuilder::when(Reg condition, function_ref<void()> then) {
  branch(
      condition,
      [&] {
        then();
        return Regs();
      },
      [] { return Regs(); });
}

Regs PtxBuilder::repeat(ArrayRef<Reg> initial, function_ref<Regs(ArrayRef<Reg>, Reg &)> body) {
  BasicBlock *before = GetInsertBlock();
  BasicBlock *head = newBlock();
  CreateBr(head);
  SetInsertPoint(head);
  Regs phis;
  for (Reg value : initial) {
    phis.push_back(CreatePHI(value->getType(), 2));
    cast<PHINode>(phis.back())->addIncoming(value, before);
  }
  Reg again = nullptr;
  Regs next = body(phis, again);
  for (auto [phi, value] : zip_equal(phis, next))
    cast<PHINode>(phi)->addIncoming(value, GetInsertBlock());
  BasicBlock *after = newBlock();
  CreateCondBr(again, head, after);
  SetInsertPoint(after);
  return next;
}

void PtxBuilder::countUp(Reg begin, Reg end, int64_t step, function_ref<void(Reg)> body) {
  when(less(begin, end), [&] {
    repeat(begin, [&](ArrayRef<Reg> counter, Reg &again) {
      // These loops stand for code that would be too long if it were written out.
      ptx(".pragma \"nounroll\";");
      body(counter[0]);
      Reg next = add(counter[0], step);
      again = less(next, end);
      return Regs{next};
    });
  });
}

} // namespace tile
