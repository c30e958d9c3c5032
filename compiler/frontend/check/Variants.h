// Follows an entry point through each choice of the constants that it has to be split on.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// An entry point as one choice of its constants makes it.
struct Variant {
  std::map<ConditionKey, bool> assumptions;
  /// True where the assumptions hold.
  const Term *guard = nullptr;
  Entry entry;
  /// The requirements after these come from a host's `static_assert`.
  size_t headerRequirements = 0;
  std::vector<Report> reports;

  bool failed() const { return llvm::any_of(reports, isError); }
  /// The variant that also assumes the split's condition to be `value`.
  Variant narrowed(Terms &terms, const Split &split, bool value) const;
};

/// An entry point is right if some variant is. Adds to `reports` the errors of one that is not.
///
/// A kernel is checked again when a launch compiles it, but a host is not. So a host gets the body
/// of each variant under its guard, and a requirement that rules out each variant with an error.
Entry mergeVariants(const Program &program, Terms &terms, std::vector<Variant> variants,
                    std::vector<Report> &reports);

} // namespace tile::frontend
