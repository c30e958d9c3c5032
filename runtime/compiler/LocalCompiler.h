// libtile-compiler in this process, loaded at the first request.
#pragma once

#include "runtime/compiler/Compiler.h"

namespace tile::rt {

class LocalCompiler : public Compiler {
public:
  /// The identity of a library that is not there.
  static constexpr std::string_view missing = "none";

  /// By default the library is $TILE_COMPILER_LIBRARY, else the one beside libtile.so.
  explicit LocalCompiler(const std::string &library = "");

  std::string identity() override;
  Reply ask(const Request &request) override { return readReply(exchange(toJson(request))); }
  /// The call of protocol/CompilerApi.h.
  std::string exchange(const std::string &request) const;

  const std::string path;
};

} // namespace tile::rt
