// A module with all that has been made from it. Handles to one kernel with equal options share it.
#pragma once

#include "runtime/launch/CodeCache.h"
#include "runtime/launch/Kernel.h"

namespace tile::rt {

class Program {
public:
  Program(std::shared_ptr<Context> context, SourceFile root)
      : module(std::move(context), std::move(root)), code(module) {}

  /// It lives as long as the program.
  Kernel &kernel(const Entry &entry, const KernelOptions &options);

  Module module;
  CodeCache code;

private:
  /// Making a `host` makes the kernels that it calls.
  std::recursive_mutex mutex;
  std::map<std::pair<const Entry *, KernelOptions>, std::unique_ptr<Kernel>> kernels;
};

} // namespace tile::rt
