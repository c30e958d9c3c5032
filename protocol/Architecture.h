// The GPU architectures that code is compiled for.
#pragma once

#include <optional>
#include <string_view>

namespace tile {

struct Architecture {
  std::string_view name;
  int capability; ///< Ten times the major version, plus the minor.
  /// Its PTX also runs on every later GPU.
  bool portable;
};

/// In order of capability.
constexpr Architecture architectures[] = {{"sm_80", 80, true},   {"sm_86", 86, true},
                                          {"sm_89", 89, true},   {"sm_90a", 90, false},
                                          {"sm_100", 100, true}, {"sm_120", 120, true}};

constexpr std::optional<Architecture> findArchitecture(std::string_view name) {
  for (const Architecture &architecture : architectures)
    if (architecture.name == name)
      return architecture;
  return std::nullopt;
}

/// What to compile for a GPU: its own architecture, else the nearest lower portable one.
constexpr std::optional<Architecture> architectureFor(int major, int minor) {
  int capability = major * 10 + minor;
  std::optional<Architecture> best;
  for (const Architecture &architecture : architectures)
    if (architecture.capability == capability ||
        (architecture.portable && architecture.capability < capability))
      best = architecture;
  return best;
}

} // namespace tile
