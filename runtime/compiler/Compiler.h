// The runtime's view of the compiler, wherever it runs.
#pragma once

#include "protocol/Json.h"

namespace tile::rt {

class Compiler {
public:
  virtual ~Compiler() = default;

  /// Differs between any two builds. Cheap: it loads nothing.
  virtual std::string identity() = 0;
  /// Any number of threads may call at once.
  virtual Reply ask(const Request &request) = 0;
};

Reply readReply(std::string_view text);

/// Throws the error that a reply stands for, if any.
void raiseFailure(const Reply &reply);

} // namespace tile::rt
