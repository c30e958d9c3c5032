// XXH3 hashes: of 128 bits for cache keys and checksums, and of 64 for tables in memory.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace tile::rt {

struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  std::string hex() const;
  std::string_view bytes() const { return {reinterpret_cast<const char *>(this), sizeof(Digest)}; }
  auto operator<=>(const Digest &) const = default;
};

/// Where one part ends and the next begins is hashed too.
Digest digestOf(std::initializer_list<std::string_view> parts);
uint64_t quickHash(const void *data, size_t size);

} // namespace tile::rt
