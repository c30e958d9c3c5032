// The runtime's view of the compiler: text in, text out, wherever it runs.
#pragma once

#include "protocol/Json.h"

namespace tile::rt {

class Compiler {
public:
  virtual ~Compiler() = default;

  /// Differs between any two builds. Cheap: it loads nothing.
  virtual std::string identity() = 0;
  /// One request of protocol/CompilerApi.h, and its reply. Any number of threads may call at once.
  virtual std::string exchange(const std::string &request) = 0;

  Reply ask(const Request &request);
};

/// Throws the error that a reply stands for, if any.
void raiseFailure(const Reply &reply);

} // namespace tile::rt
