// Messages over a Unix socket, each with its size in front. A call that fails leaves the reason in
// errno.
#pragma once

#include "runtime/support/Files.h"

#include <chrono>

namespace tile::rt {

class Socket {
public:
  /// Only a process of the same user is connected to, or accepted.
  static std::optional<Socket> connect(const std::string &path, std::chrono::milliseconds timeout);
  static std::optional<Socket> listen(const std::string &path);
  std::optional<Socket> accept() const;

  /// How long each later call may wait with nothing happening.
  void setTimeout(std::chrono::milliseconds timeout) const;
  bool send(std::string_view message) const;
  /// A message over `limit` is read and dropped, and errno is then EMSGSIZE.
  std::optional<std::string> receive(uint64_t limit) const;

private:
  explicit Socket(int number) : file(number) {}

  bool peerIsSameUser() const;
  bool sendBytes(std::string_view bytes) const;
  bool receiveBytes(char *bytes, size_t size) const;

  Descriptor file;
};

} // namespace tile::rt
