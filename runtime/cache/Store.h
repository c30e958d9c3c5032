// A place that keeps entries between processes. A store never fails: it warns, and misses.
#pragma once

#include "runtime/support/Digest.h"

#include <chrono>
#include <memory>
#include <optional>

namespace tile::rt {

struct Key {
  enum class Kind : uint8_t { References, Signature, Code, Tuning };

  Kind kind;
  Digest digest;

  /// "code-0123...": a file name.
  std::string name() const;
  static std::optional<Key> fromName(std::string_view name);
  auto operator<=>(const Key &) const = default;
};

/// The right to make an entry. It ends with this object, or with its process.
struct Lease {
  virtual ~Lease() = default;
};

constexpr std::chrono::seconds longestLeaseWait{60};

class Store {
public:
  virtual ~Store() = default;

  virtual std::optional<std::string> get(const Key &key) = 0;
  virtual void put(const Key &key, std::string_view value) {}
  /// Waits, for a bounded time, while another process makes the entry. A lease only saves work, so
  /// a caller that gets none goes on without.
  virtual std::unique_ptr<Lease> lease(const Key &key) { return nullptr; }
  /// What is found in a remote store is worth a local copy.
  virtual bool isRemote() const { return false; }
};

/// Wraps a value with the format's version, its key's name and a checksum.
std::string seal(std::string_view name, std::string_view value);
/// Gives nothing unless `sealed` is whole, of this format, and was sealed under `name`.
std::optional<std::string> unseal(std::string_view name, std::string_view sealed);

} // namespace tile::rt
