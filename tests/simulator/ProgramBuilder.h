#pragma once

#include "tests/simulator/Module.h"
#include "tests/simulator/Program.h"

#include <deque>
#include <unordered_map>

namespace tile::sim {

/// Lays out a kernel's code, registers and variables. Device functions have one static frame each,
/// so they cannot recurse.
class ProgramBuilder {
public:
  struct Frame {
    const Function *function;
    uint32_t entry;
    Reg firstRegister;
    /// Holds the return address during a call.
    Reg link;
  };

  /// `globalAddresses` is indexed by variable.
  static Kernel build(const Syntax &syntax, const Function &function,
                      std::span<const uint64_t> globalAddresses);

  Reg constant(uint64_t value);
  /// A register that takes unwanted results.
  Reg sink() const { return sinkRegister; }
  std::optional<Reg> special(const std::string &name);
  /// The variable's address in its own space.
  Reg addressOf(uint32_t variable, int64_t offset);
  void noteRegisterLimit(uint32_t limit) {
    program.largestRegisterLimit = std::max(program.largestRegisterLimit, limit);
  }
  /// Null if the module does not define the function.
  const Frame *frameOf(const std::string &name);

  const Syntax &syntax;

private:
  ProgramBuilder(const Syntax &syntax, std::span<const uint64_t> globalAddresses);

  Reg newRegisters(size_t count) { return (program.registerCount += count) - count; }
  const Frame &addFrame(const Function &function);
  void shareCallSlots(const Function &function);
  void decodeFunction(const Frame &frame);
  uint64_t place(uint32_t variable);

  std::span<const uint64_t> globalAddresses;
  Kernel kernel;
  Program program;
  Reg sinkRegister;
  std::deque<Frame> frames;
  uint32_t codeSize = 0;
  uint32_t dynamicSharedAlignment = 16;
  std::unordered_map<uint64_t, Reg> constants;
  std::unordered_map<std::string, Reg> specials;
  std::unordered_map<uint32_t, uint64_t> offsets;
};

/// How to compute a special register such as `%tid.x`; empty for an unknown name.
Program::Special findSpecialRegister(std::string_view name);

} // namespace tile::sim
