#include "runtime/cache/RedisConnection.h"

#include <charconv>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <unistd.h>

namespace tile::rt {
namespace {

using namespace std::chrono_literals;

constexpr timeval patience = {2, 0};
constexpr auto retryPause = 60s;

/// hiredis is opened on first use, so that only those who share a cache need it.
template <typename Function>
Function *hiredis(const char *name) {
#define TILE_QUOTE(text) #text
#define TILE_SONAME(version) "libhiredis.so." TILE_QUOTE(version)
  constexpr const char *soname = TILE_SONAME(HIREDIS_SONAME);
  static void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
  void *function = library ? dlsym(library, name) : nullptr;
  if (!function)
    fail(TILE_ERROR_NOT_FOUND, soname, " is not installed");
  return reinterpret_cast<Function *>(function);
}
#define TILE_HIREDIS(name) hiredis<decltype(name)>(#name)

/// hiredis writes with write(), which kills the process if the server has gone.
class PipeSignalBlocker {
public:
  PipeSignalBlocker() {
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
  }
  ~PipeSignalBlocker() {
    timespec now{};
    if (!sigismember(&before, SIGPIPE))
      sigtimedwait(&pipe, nullptr, &now);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

private:
  sigset_t pipe;
  sigset_t before;
};

[[noreturn]] void refuseUrl() {
  // The URL itself stays out of the message, since it may hold a password.
  fail(TILE_ERROR_ARGUMENT,
       "the Redis URL is not of the form redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}

int numberIn(std::string_view text, int base) {
  uint16_t value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end())
    refuseUrl();
  return value;
}

std::string percentDecoded(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); i += text[i] == '%' ? 3 : 1)
    result += text[i] == '%' ? static_cast<char>(numberIn(text.substr(i + 1, 2), 16)) : text[i];
  return result;
}

} // namespace

RedisAddress::RedisAddress(std::string_view url) {
  constexpr auto none = std::string_view::npos;
  if (!url.starts_with("redis://") && !url.starts_with("valkey://"))
    refuseUrl();
  url.remove_prefix(url.find("//") + 2);
  if (size_t at = url.rfind('@'); at != none) {
    size_t colon = url.substr(0, at).find(':');
    user = colon == none ? "" : percentDecoded(url.substr(0, colon));
    password = percentDecoded(url.substr(colon + 1, at - (colon + 1)));
    url.remove_prefix(at + 1);
  }
  if (size_t slash = url.find('/'); slash != none) {
    database = slash + 1 == url.size() ? "" : cat(numberIn(url.substr(slash + 1), 10));
    url = url.substr(0, slash);
  }
  if (size_t colon = url.rfind(':'); colon != none && !url.ends_with(']')) {
    port = numberIn(url.substr(colon + 1), 10);
    url = url.substr(0, colon);
  }
  host = url.starts_with('[') && url.ends_with(']') ? url.substr(1, url.size() - 2) : url;
  if (host.empty())
    refuseUrl();
}

void RedisConnection::close() {
  if (connection)
    TILE_HIREDIS(redisFree)(std::exchange(connection, nullptr));
}

void RedisConnection::open() {
  connection = TILE_HIREDIS(redisConnectWithTimeout)(address.host.c_str(), address.port, patience);
  if (!connection || connection->err)
    fail(TILE_ERROR_NOT_FOUND, connection ? connection->errstr : "out of memory");
  owner = getpid();
  fcntl(connection->fd, F_SETFD, FD_CLOEXEC);
  TILE_HIREDIS(redisSetTimeout)(connection, patience);
  if (!address.user.empty())
    exchange({"AUTH", address.user, address.password});
  else if (!address.password.empty())
    exchange({"AUTH", address.password});
  if (!address.database.empty())
    exchange({"SELECT", address.database});
}

RedisConnection::Answer RedisConnection::exchange(const std::vector<std::string_view> &words) {
  std::vector<const char *> starts;
  std::vector<size_t> sizes;
  for (std::string_view word : words) {
    starts.push_back(word.begin());
    sizes.push_back(word.size());
  }
  PipeSignalBlocker blocker;
  std::unique_ptr<redisReply, void (*)(void *)> reply(
      static_cast<redisReply *>(
          TILE_HIREDIS(redisCommandArgv)(connection, words.size(), starts.data(), sizes.data())),
      TILE_HIREDIS(freeReplyObject));
  if (!reply)
    fail(TILE_ERROR_NOT_FOUND, errno == EAGAIN ? "it does not answer" : connection->errstr);
  std::string text = reply->str ? std::string(reply->str, reply->len) : cat(reply->integer);
  if (reply->type == REDIS_REPLY_ERROR)
    fail(TILE_ERROR_ARGUMENT, text);
  return {reply->type == REDIS_REPLY_NIL, std::move(text)};
}

std::optional<RedisConnection::Answer>
RedisConnection::command(const std::vector<std::string_view> &words) {
  std::lock_guard lock(mutex);
  if (Clock::now() < downUntil)
    return std::nullopt;
  // After a fork, two processes would read each other's replies.
  if (owner != getpid())
    close();
  // A server or a firewall may have dropped an idle connection, so an old one gets a second try.
  for (bool isOld = connection != nullptr;; isOld = false) {
    try {
      if (!connection)
        open();
      return exchange(words);
    } catch (const Error &error) {
      close();
      if (isOld)
        continue;
      downUntil = Clock::now() + retryPause;
      log.warn("redis", cat(name(), " cannot be used: ", error.what(),
                            ". This process compiles and tunes for itself."));
      return std::nullopt;
    }
  }
}

} // namespace tile::rt
