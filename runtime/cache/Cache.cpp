#include "runtime/cache/Cache.h"

namespace tile::rt {
namespace {

struct Leases : Lease {
  std::vector<std::unique_ptr<Lease>> held;
};

} // namespace

Key Cache::qualify(const Key &key) const {
  if (key.kind == Key::Kind::Tuning)
    return key;
  return {key.kind, digestOf({compilerIdentity, key.digest.bytes()})};
}

std::optional<std::string> Cache::get(const Key &key) {
  for (size_t i = 0; i < stores.size(); ++i) {
    std::optional<std::string> value = stores[i]->get(qualify(key));
    if (!value)
      continue;
    for (size_t nearer = 0; nearer < i && stores[i]->isRemote(); ++nearer)
      stores[nearer]->put(qualify(key), *value);
    return value;
  }
  return std::nullopt;
}

void Cache::put(const Key &key, std::string_view value) {
  for (const auto &store : stores)
    store->put(qualify(key), value);
}

std::unique_ptr<Lease> Cache::lease(const Key &key) {
  auto leases = std::make_unique<Leases>();
  for (const auto &store : stores)
    leases->held.push_back(store->lease(qualify(key)));
  return leases;
}

} // namespace tile::rt
