// Sends requests to `tilec serve`, and to the compiler in this process while that is down.
//
// On each connection the service sends `serviceGreeting` followed by its compiler's identity, the
// client sends one request, and the service one reply.
#pragma once

#include "runtime/compiler/LocalCompiler.h"
#include "runtime/support/Concurrency.h"
#include "runtime/support/Log.h"
#include "runtime/support/Socket.h"

#include <atomic>

namespace tile::rt {

constexpr std::string_view serviceGreeting = "tilec service 1 ";

class ServiceCompiler : public Compiler {
public:
  ServiceCompiler(std::string socketPath, Log &log);

  std::string identity() override { return build; }
  Reply ask(const Request &request) override;

private:
  /// Sets `theirBuild` from the greeting.
  std::optional<Socket> connect(std::string &theirBuild) const;
  std::optional<std::string> askService(const Request &request);

  std::string socketPath;
  Log &log;
  LocalCompiler local;
  /// The local compiler's identity, or the service's where there is no local one.
  std::string build;
  std::atomic<Clock::time_point> downUntil{};
};

} // namespace tile::rt
