// An error on its way to `Diagnostics`, and the pieces that messages are made of.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace tile::frontend {

struct Position {
  static constexpr int preludeFile = -1;

  int file = 0; ///< An index into `Sources`.
  int line = 1;
  int column = 1; ///< In characters.

  bool inPrelude() const { return file == preludeFile; }
  auto operator<=>(const Position &) const = default;
};

struct Note {
  Position position;
  std::string message;
};

struct Report {
  Position position;
  std::string message;
  std::vector<Note> notes;
  bool isWarning = false;
  /// See `Context::ruleOut`.
  bool isDeliberate = false;
  bool usesAbsent = false; ///< It is about the use of a parameter that was left out.
};

inline bool isError(const Report &report) { return !report.isWarning; }

/// One for each position, up to the limit. Errors go first, since they stopped the run.
std::vector<Report> reportsToShow(llvm::ArrayRef<Report> reports);

/// The name in single quotes.
std::string quoted(std::string_view name);
/// "1 axis", "2 axes"
std::string counted(size_t count, std::string_view one, std::string_view many);
/// "; did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggestion(std::string_view name, llvm::ArrayRef<std::string_view> candidates);

} // namespace tile::frontend
