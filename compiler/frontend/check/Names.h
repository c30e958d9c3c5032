// What each name in a declaration refers to, from the syntax alone. The evaluator finds the same,
// but only in code that runs; this also serves functions that nothing calls, and editors.
#pragma once

#include "compiler/frontend/syntax/Program.h"

namespace tile::frontend {

struct NameUse {
  std::string_view name;
  Position position;
  /// Where a parameter or a local name is declared, which may be here.
  std::optional<Position> local;
  /// The file-level declaration otherwise, or null for one that is built in or unknown.
  const ast::Declaration *declaration = nullptr;
  /// It is under or after a condition or a loop, which constants might switch off.
  bool mayBeDead = false;
};

/// The name that starts at a position of the root file, if there is one.
std::optional<NameUse> findName(const Program &program, Position position);

/// Reports the unknown names in the root file's functions that no entry point or constant reaches.
void checkUncalledFunctions(const Program &program, std::vector<Report> &reports);

} // namespace tile::frontend
