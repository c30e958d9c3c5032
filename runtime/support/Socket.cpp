#include "runtime/support/Socket.h"

#include <cerrno>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace tile::rt {
namespace {

using AddressCall = int (*)(int, const sockaddr *, socklen_t);

bool callWithAddress(AddressCall call, const Descriptor &file, const std::string &path) {
  sockaddr_un address{AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    errno = path.empty() ? ENOENT : ENAMETOOLONG;
    return false;
  }
  path.copy(address.sun_path, path.size());
  return file && call(file.get(), reinterpret_cast<sockaddr *>(&address), sizeof address) == 0;
}

} // namespace

std::optional<Socket> Socket::connect(const std::string &path, std::chrono::milliseconds timeout) {
  Socket result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  result.setTimeout(timeout);
  if (!callWithAddress(::connect, result.file, path) || !result.peerIsSameUser())
    return std::nullopt;
  return result;
}

std::optional<Socket> Socket::listen(const std::string &path) {
  Socket result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // Linux gives the new file the socket's mode, so it is never open to others.
  if (fchmod(result.file.get(), 0600) != 0 || !callWithAddress(bind, result.file, path) ||
      ::listen(result.file.get(), SOMAXCONN) != 0)
    return std::nullopt;
  return result;
}

std::optional<Socket> Socket::accept() const {
  Socket result(accept4(file.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!result.file || !result.peerIsSameUser())
    return std::nullopt;
  return result;
}

bool Socket::peerIsSameUser() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(file.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return false;
  errno = EACCES;
  return peer.uid == geteuid();
}

void Socket::setTimeout(std::chrono::milliseconds timeout) const {
  timeval time{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  for (int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(file.get(), SOL_SOCKET, option, &time, sizeof time);
}

bool Socket::sendBytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t sent = ::send(file.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0)
      bytes.remove_prefix(sent);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

bool Socket::receiveBytes(char *bytes, size_t size) const {
  for (size_t done = 0; done < size;) {
    ssize_t received = recv(file.get(), bytes + done, size - done, 0);
    if (received > 0) {
      done += received;
    } else if (received == 0 || errno != EINTR) {
      errno = received == 0 ? ECONNRESET : errno == EAGAIN ? ETIMEDOUT : errno;
      return false;
    }
  }
  return true;
}

bool Socket::send(std::string_view message) const {
  uint64_t size = message.size();
  return sendBytes({reinterpret_cast<char *>(&size), sizeof size}) && sendBytes(message);
}

std::optional<std::string> Socket::receive(uint64_t limit) const {
  uint64_t size = 0;
  if (!receiveBytes(reinterpret_cast<char *>(&size), sizeof size))
    return std::nullopt;
  std::string message;
  char chunk[16384];
  for (uint64_t done = 0; done < size; done += sizeof chunk) {
    size_t part = std::min<uint64_t>(sizeof chunk, size - done);
    if (!receiveBytes(chunk, part))
      return std::nullopt;
    if (size <= limit)
      message.append(chunk, part);
  }
  errno = EMSGSIZE;
  return size <= limit ? std::optional(std::move(message)) : std::nullopt;
}

} // namespace tile::rt
