// Where this copy of tilec keeps its other files. All is relative to the running code, so a tree
// can be moved.
#pragma once

#include <string>

namespace tile::rt {

/// The folder of libtile.so and libtile-compiler.so, with a slash at the end.
const std::string &libraryFolder();
/// The folder of the kernel library, with a slash at the end.
std::string kernelFolder();
/// Empty where the variable is not set.
std::string environment(const char *name);

} // namespace tile::rt
