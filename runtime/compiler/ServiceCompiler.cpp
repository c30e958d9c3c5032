#include "runtime/compiler/ServiceCompiler.h"

namespace tile::rt {
namespace {

using namespace std::chrono_literals;

constexpr auto greetingWait = 2s;
/// The service has its own limit for a compile. This one is for a service that has stopped.
constexpr auto replyWait = 10min;
constexpr auto retryPause = 10s;
constexpr uint64_t maxReplyBytes = 1 << 30;

} // namespace

ServiceCompiler::ServiceCompiler(std::string path, Log &log)
    : socketPath(std::move(path)), log(log), build(local.identity()) {
  if (build == LocalCompiler::missing)
    connect(build);
}

std::optional<Socket> ServiceCompiler::connect(std::string &theirBuild) const {
  std::optional<Socket> socket = Socket::connect(socketPath, greetingWait);
  std::optional<std::string> greeting = socket ? socket->receive(1024) : std::nullopt;
  if (!greeting)
    return std::nullopt;
  errno = EPROTO;
  if (!greeting->starts_with(serviceGreeting))
    return std::nullopt;
  theirBuild = greeting->substr(serviceGreeting.size());
  return socket;
}

std::optional<std::string> ServiceCompiler::askService(const Request &request) {
  std::string text = toJson(request);
  std::string theirBuild;
  std::optional<Socket> socket = connect(theirBuild);
  if (socket && theirBuild == build) {
    socket->setTimeout(replyWait);
    if (auto reply = socket->send(text) ? socket->receive(maxReplyBytes) : std::nullopt)
      return reply;
  }
  std::string reason = socket && theirBuild != build ? "it has another build" : errnoText();
  log.warn("service", cat("the compile service at ", socketPath, " cannot be used: ", reason,
                          ". This process compiles for itself."));
  downUntil = Clock::now() + retryPause;
  return std::nullopt;
}

Reply ServiceCompiler::ask(const Request &request) {
  // The interpreter works on this process's memory.
  if (!std::holds_alternative<InterpretRequest>(request) && Clock::now() >= downUntil.load())
    if (std::optional<std::string> reply = askService(request))
      return readReply(*reply);
  return local.ask(request);
}

} // namespace tile::rt
