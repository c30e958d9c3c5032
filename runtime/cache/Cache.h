// The stores of a context as one, nearest first. Keys are joined with the compiler's identity here,
// so that no build sees another's code. Tuning results are shared: they name only a configuration,
// and must outlast an upgrade.
#pragma once

#include "runtime/cache/Store.h"

#include <vector>

namespace tile::rt {

class Cache : public Store {
public:
  explicit Cache(std::string compilerIdentity) : compilerIdentity(std::move(compilerIdentity)) {}

  void add(std::unique_ptr<Store> store) { stores.push_back(std::move(store)); }

  std::optional<std::string> get(const Key &key) override;
  void put(const Key &key, std::string_view value) override;
  std::unique_ptr<Lease> lease(const Key &key) override;

private:
  Key qualify(const Key &key) const;

  std::string compilerIdentity;
  std::vector<std::unique_ptr<Store>> stores;
};

} // namespace tile::rt
