#include "runtime/cuda/Toolkit.h"

#include "runtime/support/Installation.h"

namespace tile::rt {

std::vector<std::string> toolkitRoots() {
  std::vector<std::string> roots;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::string root = environment(variable); !root.empty())
      roots.push_back(root + '/');
  roots.push_back(libraryFolder() + "../cuda/");           // What a build tree was built with.
  roots.push_back(libraryFolder() + "../../nvidia/cu13/"); // NVIDIA's wheels, beside ours.
  roots.emplace_back("/usr/local/cuda/");
  return roots;
}

bool suitsDriver(int toolkitMajor, const Target &target) {
  return target.driverVersion == 0 || toolkitMajor <= target.driverVersion / 1000;
}

} // namespace tile::rt
