#include "tests/simulator/Decoder.h"

#include <algorithm>
#include <charconv>

namespace tile::sim {

static std::optional<Type> parseType(std::string_view name) {
  using enum Format;
  static const std::unordered_map<std::string_view, Type> types = {
      {"pred", {Type::Pred, 1}},
      {"b8", {Type::Bits, 8}},
      {"b16", {Type::Bits, 16}},
      {"b32", {Type::Bits, 32}},
      {"b64", {Type::Bits, 64}},
      {"u8", {Type::Unsigned, 8}},
      {"u16", {Type::Unsigned, 16}},
      {"u32", {Type::Unsigned, 32}},
      {"u64", {Type::Unsigned, 64}},
      {"s8", {Type::Signed, 8}},
      {"s16", {Type::Signed, 16}},
      {"s32", {Type::Signed, 32}},
      {"s64", {Type::Signed, 64}},
      {"u16x2", {Type::Unsigned, 16, F32, 2}},
      {"s16x2", {Type::Signed, 16, F32, 2}},
      {"e4m3", {Type::Float, 8, E4M3}},
      {"e5m2", {Type::Float, 8, E5M2}},
      {"f16", {Type::Float, 16, F16}},
      {"bf16", {Type::Float, 16, BF16}},
      {"tf32", {Type::Float, 32, TF32}},
      {"f32", {Type::Float, 32, F32}},
      {"f64", {Type::Float, 64, F64}},
      {"e4m3x2", {Type::Float, 8, E4M3, 2}},
      {"e5m2x2", {Type::Float, 8, E5M2, 2}},
      {"f16x2", {Type::Float, 16, F16, 2}},
      {"bf16x2", {Type::Float, 16, BF16, 2}},
      {"f32x2", {Type::Float, 32, F32, 2}},
  };
  auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

Decoder::Decoder(ProgramBuilder &builder, const ProgramBuilder::Frame &frame,
                 const Statement &statement)
    : builder(builder), frame(frame), statement(statement),
      modifiers(statement.modifiers.begin(), statement.modifiers.end()) {}

Instruction Decoder::decode() {
  for (auto family : {decodeMove, decodeComparison, decodeFloatArithmetic, decodeIntegerArithmetic,
                      decodeBitOperation, decodeConversion, decodeControlFlow, decodeLoadStore,
                      decodeAtomic, decodeWarpCollective, decodeSynchronization, decodeMbarrier,
                      decodeBulkCopy, decodeAsyncCopy, decodeMatrixMove, decodeMma, decodeWgmma}) {
    instruction.run = family(*this);
    if (instruction.run)
      break;
  }
  if (!instruction.run)
    reject("the simulator does not know it");
  if (!modifiers.empty())
    reject(concat("the simulator does not know .", modifiers.front(), " on it"));
  if (statement.guard) {
    instruction.guarded = true;
    instruction.guard = {source(*statement.guard), statement.guard->negated};
  }
  return std::move(instruction);
}

void Decoder::reject(std::string_view why) const {
  fail("PTX line ", statement.line, ": cannot load '", statement.mnemonic(), "': ", why);
}

void Decoder::requireArch(int minimum) const {
  if (builder.syntax.target.arch < minimum)
    reject(concat("it needs .target sm_", minimum));
}

void Decoder::requireHopper() const {
  if (builder.syntax.target.arch != 90 || !builder.syntax.target.archSpecific)
    reject("it needs .target sm_90a");
}

bool Decoder::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Decoder::take(std::string_view modifier) {
  auto found = std::ranges::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

void Decoder::expect(std::string_view modifier) {
  if (!take(modifier))
    reject(concat("it lacks .", modifier));
}

std::string_view Decoder::takeOneOf(std::initializer_list<std::string_view> choices) {
  for (std::string_view choice : choices)
    if (take(choice))
      return choice;
  return {};
}

std::optional<Type> Decoder::peekType() const {
  for (std::string_view modifier : modifiers)
    if (auto type = parseType(modifier))
      return type;
  return std::nullopt;
}

Type Decoder::takeType() {
  for (std::string_view modifier : modifiers) {
    if (auto type = parseType(modifier)) {
      take(modifier);
      return *type;
    }
  }
  reject("it lacks a type that the simulator knows");
}

Space Decoder::takeSpace() {
  static const std::unordered_map<std::string_view, Space> spaces = {
      {"global", Space::Global},    {"const", Space::Global},
      {"shared", Space::Shared},    {"shared::cta", Space::Shared},
      {"local", Space::Local},      {"shared::cluster", Space::SharedCluster},
      {"param", Space::Param},      {"param::entry", Space::Param},
      {"param::func", Space::Local}};
  for (std::string_view modifier : modifiers) {
    if (auto found = spaces.find(modifier); found != spaces.end()) {
      take(modifier);
      if (found->second == Space::SharedCluster)
        requireArch(90);
      return found->second;
    }
  }
  return Space::Generic;
}

std::optional<Rounding> Decoder::takeRounding() {
  constexpr std::string_view names[] = {"rn", "rz", "rm", "rp", "rna"};
  for (size_t i = 0; i < std::size(names); ++i)
    if (take(names[i]))
      return Rounding(i);
  return std::nullopt;
}

unsigned Decoder::takeVectorLength() {
  std::string_view length = takeOneOf({"v2", "v4", "v8"});
  return length.empty() ? 1 : length[1] - '0';
}

bool Decoder::takeHints() {
  bool hasPolicy = take("L2::cache_hint");
  takeOneOf({"cta", "cluster", "gpu", "sys"});
  takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  takeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
             "L1::no_allocate"});
  takeOneOf({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  takeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  return hasPolicy;
}

std::array<unsigned, 3> Decoder::takeShape() {
  for (std::string_view modifier : modifiers) {
    std::array<unsigned, 3> shape = {};
    const char *at = modifier.data(), *end = at + modifier.size();
    for (size_t i = 0; i < 3 && at != end && *at == "mnk"[i]; ++i)
      at = std::from_chars(at + 1, end, shape[i]).ptr;
    if (at == end && shape[2]) {
      take(modifier);
      return shape;
    }
  }
  reject("it lacks a shape");
}

const Operand &Decoder::operand(size_t index) const {
  if (index >= operandCount())
    reject("too few operands");
  return statement.operands[index];
}

Reg Decoder::source(const Operand &operand, Type type) {
  switch (operand.kind) {
  case Operand::Register:
    return instruction.registers.emplace_back(frame.firstRegister + operand.value);
  case Operand::Integer:
    return builder.constant(operand.value);
  case Operand::Float32:
    return builder.constant(type.is(Format::F64) ? bitsOf(double(asF32(operand.value)))
                                                 : operand.value);
  case Operand::Float64:
    return builder.constant(type.isFloat() ? encodeFloat(type.format, asF64(operand.value))
                                           : operand.value);
  case Operand::Variable:
    return builder.addressOf(operand.value, operand.offset);
  case Operand::Name:
    if (auto special = builder.special(operand.name))
      return *special;
    reject(concat("'", operand.name, "' is not declared"));
  default:
    if (operand.kind != Operand::List || operand.items.size() != 1)
      reject("an operand has the wrong form");
    return source(operand.items[0], type);
  }
}

Reg Decoder::destination(const Operand &operand) {
  if (operand.kind == Operand::Sink)
    return builder.sink();
  if (operand.kind == Operand::List && operand.items.size() == 1)
    return destination(operand.items[0]);
  if (operand.kind != Operand::Register)
    reject(concat("the destination '", operand.name, "' is not a declared register"));
  return source(operand);
}

std::span<const Operand> Decoder::items(size_t index, size_t count) const {
  const Operand &list = operand(index);
  std::span<const Operand> found = list.kind == Operand::List ? list.items : std::span(&list, 1);
  if (found.size() != count)
    reject(concat("operand ", index + 1, " must have ", count, " items, not ", found.size()));
  return found;
}

std::vector<Reg> Decoder::sources(size_t index, size_t count, Type type) {
  std::vector<Reg> registers;
  for (const Operand &item : items(index, count))
    registers.push_back(source(item, type));
  return registers;
}

std::vector<Reg> Decoder::destinations(size_t index, size_t count) {
  std::vector<Reg> registers;
  for (const Operand &item : items(index, count))
    registers.push_back(destination(item));
  return registers;
}

std::pair<Reg, Reg> Decoder::destinationPair(size_t index) {
  const Operand &pair = operand(index);
  if (pair.kind != Operand::Pair)
    return {destination(pair), builder.sink()};
  return {destination(pair.items[0]), destination(pair.items[1])};
}

uint64_t Decoder::immediate(size_t index) const {
  if (operand(index).kind != Operand::Integer)
    reject(concat("operand ", index + 1, " must be an integer"));
  return operand(index).value;
}

Address Decoder::address(size_t index, Space space) {
  const Operand &brackets = operand(index);
  if (brackets.kind != Operand::Address)
    reject(concat("operand ", index + 1, " must be an address"));
  const Operand &base = brackets.items[0];
  unsigned bits = base.kind == Operand::Register ? frame.function->registerBits[base.value] : 64;
  if (base.kind == Operand::Variable && (space == Space::Generic || space == Space::Param))
    space = builder.syntax.variables[base.value].space;
  else if (space == Space::Param && !frame.function->isKernel)
    space = Space::Local;
  return {source(base), ~uint64_t(0) >> (64 - bits), brackets.offset, space};
}

Reg Decoder::convergeOn(size_t index) {
  instruction.convergence = Convergence::Members;
  return instruction.members = source(index);
}

} // namespace tile::sim
