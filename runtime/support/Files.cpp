#include "runtime/support/Files.h"

#include "runtime/support/Text.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <random>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace tile::rt {

Descriptor::~Descriptor() {
  int reason = errno;
  if (number >= 0)
    close(number);
  errno = reason;
}

std::optional<std::string> readAll(const Descriptor &file, size_t limit) {
  std::string data;
  struct stat status;
  if (fstat(file.get(), &status) == 0)
    data.reserve(std::min<size_t>(status.st_size, limit));
  for (char chunk[16384];;) {
    ssize_t size = read(file.get(), chunk, sizeof chunk);
    if (size == 0)
      return data;
    if (size > 0)
      data.append(chunk, size);
    else if (errno != EINTR)
      return std::nullopt;
    if (data.size() > limit) {
      errno = EFBIG;
      return std::nullopt;
    }
  }
}

bool writeAll(const Descriptor &file, std::string_view data) {
  while (!data.empty()) {
    ssize_t size = write(file.get(), data.data(), data.size());
    if (size >= 0)
      data.remove_prefix(size);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

std::optional<std::string> readFile(const std::string &path, size_t limit) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? readAll(file, limit) : std::nullopt;
}

std::optional<Replacement> Replacement::write(const std::string &path, std::string_view data) {
  // Containers that share a folder also share process ids, so the name is random.
  std::string partial = cat(path, '.', std::random_device()(), ".partial");
  Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file)
    return std::nullopt;
  Replacement replacement(path, partial);
  if (!writeAll(file, data))
    return std::nullopt;
  return replacement;
}

Replacement::~Replacement() {
  int reason = errno;
  if (!partial.empty())
    unlink(partial.c_str());
  errno = reason;
}

bool Replacement::publish() {
  if (std::rename(partial.c_str(), path.c_str()) != 0)
    return false;
  partial.clear();
  return true;
}

bool replaceFile(const std::string &path, std::string_view data) {
  std::optional<Replacement> replacement = Replacement::write(path, data);
  return replacement && replacement->publish();
}

bool isFile(const std::string &path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string folderOf(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

std::string errnoText() { return std::generic_category().message(errno); }

} // namespace tile::rt
