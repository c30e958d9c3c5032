#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

namespace tile::sim {

/// PTX that cannot be loaded, or a launch that broke a rule.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Hex {
  uint64_t value;
  friend std::ostream &operator<<(std::ostream &out, Hex hex) {
    return out << "0x" << std::hex << hex.value << std::dec;
  }
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts &...parts) {
  throw Error(concat(parts...));
}

} // namespace tile::sim
