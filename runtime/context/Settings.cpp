#include "runtime/context/Settings.h"

#include "runtime/support/Error.h"
#include "runtime/support/Installation.h"

#include <charconv>

namespace tile::rt {
namespace {

using Word = std::pair<std::string_view, int>;

int wordSetting(const char *name, int fallback, std::initializer_list<Word> words) {
  std::string value = environment(name);
  if (value.empty())
    return fallback;
  for (const Word &word : words)
    if (word.first == value)
      return word.second;
  fail(TILE_ERROR_ARGUMENT, name, " is '", value, "', but must be one of ",
       join(words, ", ", [](const Word &word) { return word.first; }));
}

std::string textSetting(const char *option, const char *name) {
  return option ? option : environment(name);
}

uint64_t sizeSetting(uint64_t option, const char *name, uint64_t fallback) {
  if (option)
    return option;
  std::string value = environment(name);
  return value.empty() ? fallback : parseByteSize(value, name);
}

std::chrono::milliseconds timeSetting(uint32_t option, const char *name,
                                      std::chrono::milliseconds fallback) {
  std::string value = environment(name);
  if (option == 0 && value.empty())
    return fallback;
  if (option == 0) {
    auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), option);
    if (error != std::errc() || *end)
      fail(TILE_ERROR_ARGUMENT, name, " is '", value, "', but must be a number of milliseconds");
  }
  return std::chrono::milliseconds(option);
}

std::optional<std::string> defaultCacheFolder() {
  for (auto [variable, below] :
       {std::pair{"TILE_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/tilec"}, {"HOME", "/.cache/tilec"}})
    if (std::string folder = environment(variable); !folder.empty())
      return folder + below;
  return std::nullopt;
}

} // namespace

uint64_t parseByteSize(std::string_view text, std::string_view what) {
  uint64_t amount = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  std::string_view unit = trim({end, text.end()});
  int shift = unit.empty() || unit == "B" ? 0 : -1;
  for (int power = 1; power <= 4; ++power)
    for (const char *tail : {"", "B", "iB"})
      if (unit == cat(" KMGT"[power], tail) || unit == cat(" kmgt"[power], tail))
        shift = 10 * power;
  if (error != std::errc() || shift < 0 || amount > UINT64_MAX >> shift)
    fail(TILE_ERROR_ARGUMENT, what, " is '", text, "', but must be a size such as 512M or 2G");
  return amount << shift;
}

tile_policy checkedPolicy(tile_policy policy) {
  if (policy < TILE_POLICY_DEFAULT || policy > TILE_POLICY_CACHED)
    fail(TILE_ERROR_ARGUMENT, policy, " is not a tile_policy");
  return policy;
}

Settings resolveSettings(const tile_context_options &options) {
  Settings settings;
  settings.cacheFolder = options.cache_dir ? options.cache_dir : defaultCacheFolder();
  settings.readOnlyFolders =
      split(textSetting(options.read_only_cache_dirs, "TILE_CACHE_READ_ONLY"), ':');
  settings.cacheBytes = sizeSetting(options.cache_bytes, "TILE_CACHE_SIZE", settings.cacheBytes);
  settings.redisUrl = textSetting(options.redis_url, "TILE_REDIS");
  settings.serviceSocket = textSetting(options.service_socket, "TILE_SERVICE");
  settings.policy = checkedPolicy(options.policy);
  if (settings.policy == TILE_POLICY_DEFAULT)
    settings.policy = wordSetting(
        "TILE_TUNE", TILE_POLICY_TUNE,
        {{"on", TILE_POLICY_TUNE}, {"off", TILE_POLICY_NO_TUNE}, {"cached", TILE_POLICY_CACHED}});
  settings.tuneTime = timeSetting(options.tune_milliseconds, "TILE_TUNE_MS", settings.tuneTime);
  settings.tuneBytes = sizeSetting(options.tune_bytes, "TILE_TUNE_MEMORY", settings.tuneBytes);
  settings.log = options.log;
  settings.logUser = options.log_user;
  settings.printedLevel =
      wordSetting("TILE_LOG", TILE_LOG_WARNING,
                  {{"off", 0}, {"warning", TILE_LOG_WARNING}, {"info", TILE_LOG_INFO}});
  settings.assembler = environment("TILE_ASSEMBLER");
  settings.dependentLaunch = wordSetting("TILE_DEPENDENT_LAUNCH", 1, {{"on", 1}, {"off", 0}});
  return settings;
}

} // namespace tile::rt
