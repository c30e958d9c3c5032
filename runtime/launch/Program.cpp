#include "runtime/launch/Program.h"

namespace tile::rt {

Kernel &Program::kernel(const Entry &entry, const KernelOptions &options) {
  std::lock_guard lock(mutex);
  auto found = kernels.find({&entry, options});
  if (found == kernels.end())
    found =
        kernels.emplace(std::pair(&entry, options), std::make_unique<Kernel>(*this, entry, options))
            .first;
  return *found->second;
}

} // namespace tile::rt
