#include "runtime/context/Context.h"

#include "runtime/cache/DiskStore.h"
#include "runtime/cache/RedisStore.h"
#include "runtime/compiler/ServiceCompiler.h"

namespace tile::rt {
namespace {

/// Stands for the folder that could not be found, to warn when it is first missed.
class HomelessStore : public Store {
public:
  explicit HomelessStore(Log &log) : log(log) {}

  std::optional<std::string> get(const Key &key) override { return std::nullopt; }
  void put(const Key &key, std::string_view value) override {
    log.warn("home", "there is no cache folder, since none of TILE_CACHE_DIR, XDG_CACHE_HOME and "
                     "HOME is set. New code is kept in memory only.");
  }

private:
  Log &log;
};

std::unique_ptr<Compiler> makeCompiler(const Settings &settings, Log &log) {
  if (settings.serviceSocket.empty())
    return std::make_unique<LocalCompiler>();
  return std::make_unique<ServiceCompiler>(settings.serviceSocket, log);
}

} // namespace

Context::Context(Settings given)
    : settings(std::move(given)), log(settings.log, settings.logUser, settings.printedLevel),
      compiler(makeCompiler(settings, log)), cache(compiler->identity()) {
  if (!settings.cacheFolder)
    cache.add(std::make_unique<HomelessStore>(log));
  else if (!settings.cacheFolder->empty())
    cache.add(std::make_unique<DiskStore>(*settings.cacheFolder, settings.cacheBytes, log));
  for (const std::string &folder : settings.readOnlyFolders)
    cache.add(std::make_unique<DiskStore>(folder, 0, log));
  if (!settings.redisUrl.empty())
    cache.add(std::make_unique<RedisStore>(settings.redisUrl, log));
}

uint64_t Context::counter(std::string_view name) const {
  for (size_t i = 0; i < counterNames.size(); ++i)
    if (name == counterNames[i])
      return counters[i].load(std::memory_order_relaxed);
  fail(TILE_ERROR_NOT_FOUND, "there is no counter '", name, "'; there are ", join(counterNames));
}

} // namespace tile::rt
