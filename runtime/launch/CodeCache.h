// The code of one module: from memory, else from a store, else compiled once for all who wait.
#pragma once

#include "runtime/cache/Records.h"
#include "runtime/cuda/Target.h"
#include "runtime/module/Module.h"

namespace tile::rt {

struct CodeRequest {
  Specialization specialization; ///< Without the tuned names.
  Config config;
  Target target;
  Emit emit = Emit::Ptx;
};

class CodeCache {
public:
  explicit CodeCache(Module &module) : module(module) {}

  Key keyOf(const CodeRequest &request) const;
  /// The code lives as long as this object. Its reply may be a failure.
  const Code &obtain(const CodeRequest &request, bool mayCompile);

private:
  std::optional<Code> stored(const Key &key) const;
  Code compile(const CodeRequest &request) const;

  Module &module;
  std::mutex mutex;
  std::map<Digest, Code> codes;
};

} // namespace tile::rt
