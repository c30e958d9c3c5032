// A PTX module as written, with names resolved to registers, variables and labels.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tile::sim {

enum class Space : uint8_t { Generic, Global, Shared, SharedCluster, Local, Param };

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;
  uint64_t count() const { return uint64_t(x) * y * z; }
  bool operator==(const Dim3 &) const = default;
};

struct Variable {
  std::string name;
  /// Constant memory counts as global; the parameters of device functions and calls as local.
  Space space = Space::Global;
  uint32_t size = 0;
  uint32_t align = 1;
  bool isExtern = false;
  std::vector<uint8_t> initializer;
};

struct Operand {
  enum Kind : uint8_t {
    Register, ///< `value` indexes Function::registerBits.
    Integer,
    Float32,
    Float64,
    Variable, ///< `value` indexes Syntax::variables; `offset` is added.
    Label,    ///< `value` indexes Function::body.
    Name,     ///< A special register or a function.
    Sink,
    List,    ///< `{a, b}` or `(a, b)`.
    Pair,    ///< `a|b`.
    Address, ///< `[items[0] + offset]` or `[items[0], items[1]]`.
  };
  Kind kind = Sink;
  bool negated = false;
  uint64_t value = 0;
  int64_t offset = 0;
  std::string name;
  std::vector<Operand> items;
};

struct Statement {
  std::string opcode;
  std::vector<std::string> modifiers;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t line = 0;
  /// From the last `.loc`, or zero.
  uint32_t sourceFile = 0, sourceLine = 0;

  std::string mnemonic() const;
};

/// What a kernel's directives demand of a launch.
struct LaunchBounds {
  std::optional<Dim3> requiredThreads, maxThreads, requiredCluster;
  uint32_t maxRegisters = 0;
  uint32_t minBlocksPerSm = 0;
  bool explicitCluster = false;
};

struct Function {
  std::string name;
  bool isKernel = false;
  std::vector<uint32_t> parameters, results;
  LaunchBounds bounds;
  /// The width of each register that the body uses; 1 for predicates.
  std::vector<uint8_t> registerBits;
  std::vector<Statement> body;
};

struct Target {
  /// 90 for both sm_90 and sm_90a.
  int arch = 0;
  /// The `a` suffix: the code runs on exactly this architecture.
  bool archSpecific = false;
  /// 87 for PTX 8.7.
  int ptxVersion = 0;
};

struct Syntax {
  Target target;
  std::vector<Variable> variables;
  /// Definitions only.
  std::vector<Function> functions;
  std::map<uint32_t, std::string> sourceFiles;
};

/// Throws an Error that names the line.
Syntax parse(std::string_view ptx);

} // namespace tile::sim
