#include "runtime/support/Installation.h"

#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace tile::rt {
namespace {

std::string findLibraryFolder() {
  Dl_info info;
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(&findLibraryFolder), &info, reinterpret_cast<void **>(&object),
          RTLD_DL_LINKMAP);
  // The loader gives the program itself no name. Ours are in bin/, beside lib/.
  bool inProgram = !object || !*object->l_name;
  std::error_code ignored;
  std::filesystem::path folder =
      std::filesystem::canonical(inProgram ? "/proc/self/exe" : object->l_name, ignored)
          .parent_path();
  return (inProgram ? folder.parent_path() / "lib" : folder).string() + '/';
}

/// Found at load, since the loader's path may be relative to a folder that the host then leaves.
[[maybe_unused]] const std::string &foundAtLoad = libraryFolder();

} // namespace

const std::string &libraryFolder() {
  static const auto *folder = new std::string(findLibraryFolder());
  return *folder;
}

std::string kernelFolder() {
  return std::filesystem::path(libraryFolder() + "../share/tilec/kernels/").lexically_normal();
}

std::string environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

} // namespace tile::rt
