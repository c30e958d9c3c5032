#include "tests/driver/Settings.h"

#include <cstdlib>
#include <string_view>
#include <utility>

namespace tile::sim {

static constexpr Architecture architectures[] = {
    {80, 164 * 1024, 2048, 32}, {86, 100 * 1024, 1536, 16},  {89, 100 * 1024, 1536, 24},
    {90, 228 * 1024, 2048, 32}, {100, 228 * 1024, 2048, 32}, {120, 100 * 1024, 1536, 24},
};

/// Takes a K, M or G suffix.
static uint64_t readNumber(const char *name, uint64_t fallback) {
  const char *text = std::getenv(name);
  if (!text || !*text)
    return fallback;
  char *end = nullptr;
  uint64_t value = std::strtoull(text, &end, 10);
  size_t suffix = std::string_view("KMG").find(*end);
  return suffix == std::string_view::npos ? value : value << (10 * (suffix + 1));
}

Settings Settings::fromEnvironment() {
  Settings settings = {};
  uint64_t number = readNumber("TILE_FAKE_ARCH", 90);
  for (const Architecture &architecture : architectures)
    if (architecture.number == number)
      settings.architecture = &architecture;
  settings.smCount = int(readNumber("TILE_FAKE_SM_COUNT", 4));
  settings.driverVersion = int(readNumber("TILE_FAKE_DRIVER_VERSION", 13000));
  settings.memoryBytes = readNumber("TILE_FAKE_MEMORY", uint64_t(8) << 30);
  settings.execute = readNumber("TILE_FAKE_EXECUTE", 1);
  settings.checkRaces = readNumber("TILE_FAKE_CHECK_RACES", 1);
  return settings;
}

int Settings::newestPtxVersion() const {
  if (driverVersion >= 13000)
    return 90 + (driverVersion - 13000) / 10;
  constexpr std::pair<int, int> since[] = {{12090, 88}, {12080, 87}, {12070, 86}, {12050, 85}};
  for (auto [driver, ptx] : since)
    if (driverVersion >= driver)
      return ptx;
  return (driverVersion / 1000 - 4) * 10 + driverVersion % 1000 / 10;
}

} // namespace tile::sim
