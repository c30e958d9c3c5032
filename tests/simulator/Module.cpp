#include "tests/simulator/Module.h"

#include <cstring>

namespace tile::sim {

Module::Module(std::string_view ptx, GlobalMemory &memory) : memory(memory), syntax(parse(ptx)) {
  for (const Function &function : syntax.functions) {
    if (!function.isKernel)
      continue;
    Kernel &kernel = kernels.emplace_back();
    kernel.name = function.name;
    kernel.bounds = function.bounds;
    for (uint32_t index : function.parameters) {
      const Variable &variable = syntax.variables[index];
      uint32_t offset = (kernel.parameterBytes + variable.align - 1) & -variable.align;
      kernel.parameters.push_back({offset, variable.size});
      kernel.parameterBytes = offset + variable.size;
    }
  }
}

Module::~Module() = default;

const Kernel *Module::findKernel(std::string_view name) const {
  for (const Kernel &kernel : kernels)
    if (kernel.name == name)
      return &kernel;
  return nullptr;
}

uint64_t run(const Kernel &kernel, const Launch &launch, const GlobalMemory &memory) {
  fail("the simulator cannot execute kernels yet; set TILE_FAKE_EXECUTE=0");
}

} // namespace tile::sim
