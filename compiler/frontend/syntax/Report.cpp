#include "compiler/frontend/syntax/Report.h"

#include "compiler/frontend/Limits.h"

#include "llvm/ADT/StringRef.h"

#include <set>

namespace tile::frontend {

std::vector<Report> reportsToShow(llvm::ArrayRef<Report> reports) {
  std::vector<Report> shown;
  std::set<Position> seen;
  for (bool warnings : {false, true})
    for (const Report &report : reports)
      if (report.isWarning == warnings && shown.size() < limits::errors &&
          seen.insert(report.position).second)
        shown.push_back(report);
  return shown;
}

std::string quoted(std::string_view name) { return "'" + std::string(name) + "'"; }

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return std::to_string(count) + " " + std::string(count == 1 ? one : many);
}

std::string suggestion(std::string_view name, llvm::ArrayRef<std::string_view> candidates) {
  constexpr size_t longestName = 64;
  if (name.size() > longestName)
    return "";
  // Any short name is one or two edits from any other, which would make the hint noise.
  unsigned bound = name.size() < 3 ? 1 : std::min<unsigned>(name.size() / 2 + 1, 3);
  std::string_view best;
  for (std::string_view candidate : candidates) {
    unsigned distance = llvm::StringRef(name).edit_distance_insensitive(candidate, true, bound);
    if (std::is_permutation(name.begin(), name.end(), candidate.begin(), candidate.end()) &&
        distance == 2)
      distance = 1;
    if (distance < bound && candidate != name) {
      bound = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : "; did you mean " + quoted(best) + "?";
}

} // namespace tile::frontend
