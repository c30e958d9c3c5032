// Commands to a Redis or Valkey server. A failure costs one warning and a bounded wait.
#pragma once

#include "runtime/support/Concurrency.h"
#include "runtime/support/Log.h"

struct redisContext;

namespace tile::rt {

/// From redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE].
struct RedisAddress {
  explicit RedisAddress(std::string_view url);

  std::string user;
  std::string password;
  std::string host;
  int port = 6379;
  std::string database;
};

class RedisConnection {
public:
  struct Answer {
    bool isNil = false;
    std::string text; ///< A number is in decimal.
  };

  /// It connects at the first command.
  RedisConnection(RedisAddress address, Log &log) : address(std::move(address)), log(log) {}
  RedisConnection(const RedisConnection &) = delete;
  ~RedisConnection() { close(); }

  /// Gives nothing where the server fails or refuses, and then for a while does not try again.
  /// Any thread may call.
  std::optional<Answer> command(const std::vector<std::string_view> &words);

  /// For messages, so without the password.
  std::string name() const { return cat("Redis at ", address.host, ':', address.port); }

private:
  void open();
  void close();
  Answer exchange(const std::vector<std::string_view> &words);

  RedisAddress address;
  Log &log;
  std::mutex mutex;
  redisContext *connection = nullptr;
  int owner = 0; ///< The process that opened it.
  Clock::time_point downUntil;
};

} // namespace tile::rt
