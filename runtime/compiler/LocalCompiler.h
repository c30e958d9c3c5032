// libtile-compiler in this process, loaded at the first request.
#pragma once

#include "runtime/compiler/Compiler.h"

namespace tile::rt {

class LocalCompiler : public Compiler {
public:
  /// The library is $TILE_COMPILER_LIBRARY, else the one beside libtile.so.
  LocalCompiler();

  std::string identity() override;
  std::string exchange(const std::string &request) override;

private:
  std::string path;
};

} // namespace tile::rt
