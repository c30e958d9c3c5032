#include "runtime/cache/Store.h"

#include "runtime/support/Text.h"

#include <charconv>

namespace tile::rt {
namespace {

constexpr std::string_view kindNames[] = {"references", "signature", "code", "tuning"};
constexpr std::string_view magic = "tilec entry 1\n";

} // namespace

std::string Key::name() const { return cat(kindNames[static_cast<int>(kind)], '-', digest.hex()); }

std::optional<Key> Key::fromName(std::string_view name) {
  if (name.size() < 32)
    return std::nullopt;
  const char *hex = name.end() - 32;
  Digest digest;
  std::from_chars(hex, hex + 16, digest.high, 16);
  std::from_chars(hex + 16, hex + 32, digest.low, 16);
  for (size_t kind = 0; kind < std::size(kindNames); ++kind)
    if (Key key{static_cast<Kind>(kind), digest}; key.name() == name)
      return key;
  return std::nullopt;
}

std::string seal(std::string_view name, std::string_view value) {
  return cat(magic, digestOf({name, value}).bytes(), value);
}

std::optional<std::string> unseal(std::string_view name, std::string_view sealed) {
  if (!sealed.starts_with(magic) || sealed.size() < magic.size() + sizeof(Digest))
    return std::nullopt;
  std::string_view value = sealed.substr(magic.size() + sizeof(Digest));
  if (sealed.substr(magic.size(), sizeof(Digest)) != digestOf({name, value}).bytes())
    return std::nullopt;
  return std::string(value);
}

} // namespace tile::rt
