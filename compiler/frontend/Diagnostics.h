// Collects errors as the text that a user reads: the place, the message, the source line and a
// caret.
#pragma once

#include "protocol/Request.h"

namespace mlir {
class Location;
} // namespace mlir

namespace tile {

class Diagnostics {
public:
  /// `sources` must outlive this.
  explicit Diagnostics(const Sources &sources) : sources(sources) {}

  void error(const SourcePosition &position, std::string_view message);
  void warning(const SourcePosition &position, std::string_view message);
  /// Adds to the error or warning before it.
  void note(const SourcePosition &position, std::string_view message);
  /// Reports at an op's line, with a note for each call that it was inlined through.
  void error(mlir::Location location, std::string_view message);

  bool hasErrors() const { return failed; }
  std::string text() const { return output; }

private:
  void append(const SourcePosition &position, std::string_view severity, std::string_view message);

  const Sources &sources;
  std::string output;
  bool failed = false;
};

/// The source line of an op, then those of the calls that it was inlined through.
std::vector<SourcePosition> positionsOf(mlir::Location location);

} // namespace tile
