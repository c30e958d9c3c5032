// Whole files and descriptors. A call that fails leaves the reason in errno.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tile::rt {

/// Closes when it ends.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }
  explicit operator bool() const { return number >= 0; }

private:
  int number;
};

std::optional<std::string> readAll(const Descriptor &file, size_t limit = SIZE_MAX);
bool writeAll(const Descriptor &file, std::string_view data);

std::optional<std::string> readFile(const std::string &path, size_t limit = SIZE_MAX);

/// New contents that wait beside a file. They are published by rename, so that a reader sees the
/// old or the new and never a part, or else removed.
class Replacement {
public:
  static std::optional<Replacement> write(const std::string &path, std::string_view data);
  Replacement(Replacement &&other) noexcept
      : path(std::move(other.path)), partial(std::exchange(other.partial, {})) {}
  ~Replacement();

  bool publish();

  std::string path;
  /// Where they wait. Empty once they are published.
  std::string partial;

private:
  Replacement(std::string path, std::string partial)
      : path(std::move(path)), partial(std::move(partial)) {}
};

bool replaceFile(const std::string &path, std::string_view data);
bool isFile(const std::string &path);
/// Up to and with the last slash.
std::string folderOf(std::string_view path);
std::string errnoText();

} // namespace tile::rt
