#include "tests/simulator/Module.h"

#include "tests/simulator/ProgramBuilder.h"

#include <algorithm>

namespace tile::sim {

Module::Module(std::string_view ptx, GlobalMemory &memory) : memory(memory) {
  Syntax syntax = parse(ptx);
  moduleTarget = syntax.target;
  try {
    for (const Variable &variable : syntax.variables)
      globalAddresses.push_back(variable.space == Space::Global ? allocateGlobal(variable) : 0);
    for (const Function &function : syntax.functions)
      if (function.isKernel)
        kernels.push_back(ProgramBuilder::build(syntax, function, globalAddresses));
  } catch (const Error &) {
    releaseGlobals();
    throw;
  }
}

Module::~Module() { releaseGlobals(); }

uint64_t Module::allocateGlobal(const Variable &variable) {
  uint64_t address = memory.allocate(variable.size);
  if (!address)
    fail("there is no room for the variable '", variable.name, "'");
  auto *data = reinterpret_cast<uint8_t *>(address);
  std::fill_n(data, variable.size, 0);
  std::ranges::copy(variable.initializer, data);
  return address;
}

void Module::releaseGlobals() {
  for (uint64_t address : globalAddresses)
    memory.release(address);
}

const Kernel *Module::findKernel(std::string_view name) const {
  auto found = std::ranges::find(kernels, name, &Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}

} // namespace tile::sim
