// What code is made for.
#pragma once

#include <string>

namespace tile::rt {

struct Target {
  /// What the compiler writes PTX for: one of protocol/Architecture.h.
  std::string architecture;
  /// What that PTX is assembled for. It differs for a GPU that is not on the list.
  std::string machine;
  /// As `Driver::version`, or 0 where no driver is at hand.
  int driverVersion = 0;
};

/// Refuses an architecture that is not on the list.
Target targetNamed(std::string_view architecture);

} // namespace tile::rt
