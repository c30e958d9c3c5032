#include "runtime/cache/RedisStore.h"

#include <future>
#include <random>
#include <thread>

namespace tile::rt {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view entrySeconds = "2592000"; // 30 days
/// A lease is short, so that a dead holder's soon ends. A live holder keeps renewing it.
constexpr std::string_view leaseMilliseconds = "3000";
constexpr auto renewalPause = 500ms;

std::string nameOf(const Key &key) { return "tilec:1:" + key.name(); }

class RedisLease : public Lease {
public:
  RedisLease(RedisConnection &redis, std::string name, std::string token)
      : redis(redis), name(std::move(name)), token(std::move(token)),
        renewer([this, end = ended.get_future()] {
          while (end.wait_for(renewalPause) == std::future_status::timeout)
            ifStillOurs(cat("'PEXPIRE', KEYS[1], ", leaseMilliseconds));
          ifStillOurs("'DEL', KEYS[1]");
        }) {}

  ~RedisLease() override { ended.set_value(); }

private:
  void ifStillOurs(std::string_view call) {
    std::string script =
        cat("if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call(", call, ") end");
    redis.command({"EVAL", script, "1", name, token});
  }

  RedisConnection &redis;
  std::string name;
  std::string token;
  std::promise<void> ended;
  std::jthread renewer;
};

} // namespace

std::optional<std::string> RedisStore::get(const Key &key) {
  std::optional<RedisConnection::Answer> answer = redis.command({"GET", nameOf(key)});
  if (!answer || answer->isNil)
    return std::nullopt;
  std::optional<std::string> value = unseal(key.name(), answer->text);
  if (!value) {
    log.warn("redis entry", cat(redis.name(), " has a damaged entry, which will be rebuilt"));
    redis.command({"DEL", nameOf(key)});
  }
  return value;
}

void RedisStore::put(const Key &key, std::string_view value) {
  redis.command({"SET", nameOf(key), seal(key.name(), value), "EX", entrySeconds});
}

std::unique_ptr<Lease> RedisStore::lease(const Key &key) {
  std::string name = nameOf(key) + ":lease";
  std::random_device random;
  std::string token = cat(random(), '-', random(), '-', random());
  for (auto deadline = Clock::now() + longestLeaseWait; Clock::now() < deadline;) {
    auto taken = redis.command({"SET", name, token, "NX", "PX", leaseMilliseconds});
    if (taken && !taken->isNil)
      return std::make_unique<RedisLease>(redis, name, token);
    std::this_thread::sleep_for(taken ? 20ms : 0ms);
    // Once the entry is there, a thousand ranks need not take the lease in turn to find that out.
    if (auto exists = redis.command({"EXISTS", nameOf(key)}); !exists || exists->text != "0")
      break;
  }
  return nullptr;
}

} // namespace tile::rt
