// A cache that many machines share, on Redis or Valkey.
#pragma once

#include "runtime/cache/RedisConnection.h"
#include "runtime/cache/Store.h"

namespace tile::rt {

class RedisStore : public Store {
public:
  RedisStore(std::string_view url, Log &log) : redis(RedisAddress(url), log), log(log) {}

  std::optional<std::string> get(const Key &key) override;
  void put(const Key &key, std::string_view value) override;
  std::unique_ptr<Lease> lease(const Key &key) override;
  bool isRemote() const override { return true; }

private:
  RedisConnection redis;
  Log &log;
};

} // namespace tile::rt
