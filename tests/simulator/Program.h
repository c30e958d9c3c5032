// A kernel and the functions that it calls, decoded for execution.
#pragma once

#include "tests/simulator/Lanes.h"

#include <functional>
#include <string>
#include <vector>

namespace tile::sim {

class Warp;

/// A slot of a warp's register file. Every lane has 64 bits in it, of which a reader uses as many
/// as its operand type has. Immediates and special registers have slots too.
using Reg = uint32_t;

/// What an instruction does for the lanes that execute it.
using Action = std::function<void(Warp &, Mask)>;

struct Predicate {
  Reg reg = 0;
  bool negated = false;
};

/// Which lanes must execute an instruction together.
enum class Convergence : uint8_t {
  None,
  Members,   ///< The running lanes of a member mask.
  LiveLanes, ///< All that have not exited.
  FullWarp,
};

/// How an instruction may treat the registers of an unfinished wgmma.
enum class InFlightUse : uint8_t { Forbidden, Copy, Wgmma };

struct Instruction {
  Action run;
  Predicate guard;
  bool guarded = false;
  Convergence convergence = Convergence::None;
  InFlightUse inFlightUse = InFlightUse::Forbidden;
  Reg members = 0;
  /// Every register that it names. A Copy has `copyTargets` destinations, then its sources.
  std::vector<Reg> registers;
  uint8_t copyTargets = 0;
};

struct Program {
  /// Like the hardware, a block's own shared memory starts after what the system reserves.
  static constexpr uint32_t sharedStart = 1024;

  using Special = std::function<uint64_t(const Warp &, unsigned lane)>;
  struct Origin {
    std::string mnemonic;
    uint32_t line;
    /// `file:line` from the debug directives, or empty.
    std::string source;
  };

  std::vector<Instruction> code;
  /// Parallel to `code`.
  std::vector<Origin> origins;
  uint32_t registerCount = 0;
  std::vector<std::pair<Reg, uint64_t>> constants;
  std::vector<std::pair<Reg, Special>> specials;
  /// The most that any setmaxnreg asks for.
  uint32_t largestRegisterLimit = 0;
  uint32_t dynamicSharedStart = sharedStart;
};

} // namespace tile::sim
