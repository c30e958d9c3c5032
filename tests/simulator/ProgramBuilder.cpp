#include "tests/simulator/ProgramBuilder.h"

#include "tests/simulator/Decoder.h"

#include <algorithm>

namespace tile::sim {

static uint32_t alignUp(uint32_t value, uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

ProgramBuilder::ProgramBuilder(const Syntax &syntax, std::span<const uint64_t> globalAddresses)
    : syntax(syntax), globalAddresses(globalAddresses), sinkRegister(newRegisters(1)) {}

Reg ProgramBuilder::constant(uint64_t value) {
  auto [entry, isNew] = constants.try_emplace(value, program.registerCount);
  if (isNew)
    program.constants.emplace_back(newRegisters(1), value);
  return entry->second;
}

std::optional<Reg> ProgramBuilder::special(const std::string &name) {
  if (!specials.contains(name)) {
    Program::Special compute = findSpecialRegister(name);
    if (!compute)
      return std::nullopt;
    program.specials.emplace_back(specials[name] = newRegisters(1), std::move(compute));
  }
  return specials[name];
}

uint64_t ProgramBuilder::place(uint32_t index) {
  const Variable &variable = syntax.variables[index];
  if (variable.space == Space::Global)
    return globalAddresses[index];
  uint32_t &used = variable.space == Space::Shared  ? kernel.staticSharedBytes
                   : variable.space == Space::Local ? kernel.localBytes
                                                    : kernel.parameterBytes;
  auto [entry, isNew] = offsets.try_emplace(index, alignUp(used, variable.align));
  if (isNew)
    used = entry->second + variable.size;
  return entry->second;
}

Reg ProgramBuilder::addressOf(uint32_t index, int64_t offset) {
  const Variable &variable = syntax.variables[index];
  if (variable.space != Space::Shared)
    return constant(place(index) + offset);
  auto [entry, isNew] = specials.try_emplace(concat(index, "+", offset), program.registerCount);
  if (!isNew)
    return entry->second;
  bool isDynamic = variable.isExtern;
  if (isDynamic)
    dynamicSharedAlignment = std::max(dynamicSharedAlignment, variable.align);
  else
    offset += int64_t(Program::sharedStart + place(index));
  program.specials.emplace_back(newRegisters(1), [=](const Warp &warp, unsigned) {
    uint32_t start = isDynamic ? warp.cluster.kernel.program->dynamicSharedStart : 0;
    return (warp.block.rank << sharedOffsetBits) + start + offset;
  });
  return entry->second;
}

const ProgramBuilder::Frame &ProgramBuilder::addFrame(const Function &function) {
  Reg first = newRegisters(function.registerBits.size());
  frames.push_back({&function, codeSize, first, newRegisters(1)});
  codeSize += function.body.size() + 1;
  return frames.back();
}

const ProgramBuilder::Frame *ProgramBuilder::frameOf(const std::string &name) {
  for (const Frame &frame : frames)
    if (frame.function->name == name)
      return &frame;
  for (const Function &function : syntax.functions)
    if (function.name == name && !function.isKernel)
      return &addFrame(function);
  return nullptr;
}

/// A call's arguments and results are placed on the callee's own, so that a call copies nothing.
void ProgramBuilder::shareCallSlots(const Function &function) {
  for (const Statement &statement : function.body) {
    if (statement.opcode != "call")
      continue;
    const auto &operands = statement.operands;
    auto name = std::ranges::find(operands, Operand::Name, &Operand::kind);
    const Frame *callee = name == operands.end() ? nullptr : frameOf(name->name);
    for (auto list = operands.begin(); callee && list != operands.end(); ++list) {
      const auto &slots = list < name ? callee->function->results : callee->function->parameters;
      for (size_t i = 0; i < list->items.size(); ++i) {
        if (i >= slots.size() || list->items[i].kind != Operand::Variable)
          fail("PTX line ", statement.line, ": the call does not match '", name->name, "'");
        offsets[list->items[i].value] = place(slots[i]);
      }
    }
  }
}

void ProgramBuilder::decodeFunction(const Frame &frame) {
  const Function &function = *frame.function;
  shareCallSlots(function);
  auto append = [&](const Statement &statement) {
    program.code.push_back(Decoder(*this, frame, statement).decode());
    auto file = syntax.sourceFiles.find(statement.sourceFile);
    bool located = file != syntax.sourceFiles.end() && statement.sourceLine;
    program.origins.push_back(
        {statement.mnemonic(), statement.line,
         located ? file->second + ":" + std::to_string(statement.sourceLine) : ""});
  };
  for (const Statement &statement : function.body)
    append(statement);
  append({.opcode = "ret", .line = function.body.empty() ? 0 : function.body.back().line});
}

Kernel ProgramBuilder::build(const Syntax &syntax, const Function &function,
                             std::span<const uint64_t> globalAddresses) {
  ProgramBuilder builder(syntax, globalAddresses);
  Kernel &kernel = builder.kernel;
  kernel.name = function.name;
  kernel.bounds = function.bounds;
  for (uint32_t index : function.parameters)
    kernel.parameters.push_back({uint32_t(builder.place(index)), syntax.variables[index].size});
  builder.addFrame(function);
  // Decoding a call adds its callee's frame, so an iterator would not stay valid.
  for (size_t i = 0; i < builder.frames.size(); ++i)
    builder.decodeFunction(builder.frames[i]);
  kernel.staticSharedBytes = alignUp(kernel.staticSharedBytes, builder.dynamicSharedAlignment);
  builder.program.dynamicSharedStart = Program::sharedStart + kernel.staticSharedBytes;
  kernel.program = std::make_shared<Program>(std::move(builder.program));
  return std::move(kernel);
}

} // namespace tile::sim
