// A folder with one file for each entry. Any number of processes may share it.
#pragma once

#include "runtime/cache/Store.h"
#include "runtime/support/Log.h"

namespace tile::rt {

class DiskStore : public Store {
public:
  struct File {
    Key key;
    uint64_t bytes;
    int64_t usedAt; ///< Nanoseconds since 1970.
  };

  /// With a `capacity` of zero the folder is only read.
  DiskStore(const std::string &root, uint64_t capacity, Log &log);

  std::optional<std::string> get(const Key &key) override;
  void put(const Key &key, std::string_view value) override;
  std::unique_ptr<Lease> lease(const Key &key) override;

  /// Reads without counting as a use.
  std::optional<std::string> peek(const Key &key);
  /// The least recently used first.
  std::vector<File> list() const;
  /// Removes the least recently used entries until the rest fit in `bytes`. Gives their size.
  uint64_t prune(uint64_t bytes);

private:
  bool createFolder() const;
  void removeAbandonedWrites() const;

  std::string folder;
  uint64_t capacity;
  Log &log;
  std::mutex mutex;
  /// What may still be written before the folder is measured again.
  uint64_t allowance = 0;
};

} // namespace tile::rt
