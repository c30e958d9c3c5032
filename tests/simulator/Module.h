// The simulator's interface: load PTX text, then launch its kernels on the CPU.
#pragma once

#include "tests/simulator/Error.h"
#include "tests/simulator/GlobalMemory.h"
#include "tests/simulator/Syntax.h"

#include <memory>
#include <span>

namespace tile::sim {

struct Program;

struct Kernel {
  struct Parameter {
    uint32_t offset, size;
  };
  std::string name;
  std::vector<Parameter> parameters;
  uint32_t parameterBytes = 0;
  uint32_t staticSharedBytes = 0;
  uint32_t localBytes = 0;
  LaunchBounds bounds;
  std::shared_ptr<const Program> program;
};

class Module {
public:
  /// Throws an Error for text that it cannot run. Global variables live in `memory`, which must
  /// outlive the module.
  Module(std::string_view ptx, GlobalMemory &memory);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

  const Target &target() const { return moduleTarget; }
  const Kernel *findKernel(std::string_view name) const;

private:
  uint64_t allocateGlobal(const Variable &variable);
  void releaseGlobals();

  GlobalMemory &memory;
  Target moduleTarget;
  /// By variable; zero for those in other spaces.
  std::vector<uint64_t> globalAddresses;
  std::vector<Kernel> kernels;
};

struct Launch {
  Dim3 grid, block, cluster;
  uint32_t dynamicSharedBytes = 0;
  /// Laid out as Kernel::parameters says.
  std::span<const uint8_t> parameters;
  /// With programmatic stream serialization: it may start before the previous kernel has ended.
  bool dependent = false;
  uint32_t smCount = 4;
  /// A cluster that executes more warp instructions than this is taken to loop forever.
  uint64_t instructionLimit = 500'000'000;
  /// Whether to look for races, uses before a wait and missing proxy fences in memory.
  bool checkRaces = true;

  Dim3 clusters() const { return {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z}; }
};

/// Runs the grid to its end and returns a deterministic estimate of the cycles that it took.
/// Throws an Error that names the kernel, block, thread and PTX line where a rule was broken.
uint64_t run(const Kernel &kernel, const Launch &launch, const GlobalMemory &memory);

} // namespace tile::sim
