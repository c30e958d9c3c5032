// Reads a source file and all that it names.
#pragma once

#include "runtime/context/Context.h"

namespace tile::rt {

constexpr size_t maxSourceBytes = 16 << 20;
constexpr size_t maxBundleBytes = 1 << 30;
constexpr size_t maxSourceFiles = 1024;

/// A path that names no file is also tried among the installed kernels.
SourceFile readSource(const std::string &path);
/// Finds each import and CUDA C++ file beside the file that names it, else among the installed
/// kernels.
Sources loadSources(Context &context, SourceFile root);

} // namespace tile::rt
