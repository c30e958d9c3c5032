// Entries in one file: a bundle, or exported tuning results.
#pragma once

#include "protocol/Request.h"
#include "runtime/cache/Store.h"

namespace tile::rt {

class Archive : public Store {
public:
  /// The file starts "tilec KIND VERSION".
  static constexpr std::string_view bundle = "bundle";
  static constexpr std::string_view tunings = "tunings";

  static bool startsAs(std::string_view kind, std::string_view file);
  /// Refuses, naming `path`, a file that is damaged or of another kind or version.
  static Archive decode(std::string_view kind, std::string_view file, const std::string &path);
  std::string encode(std::string_view kind) const;

  std::optional<std::string> get(const Key &key) override;
  void put(const Key &key, std::string_view value) override { entries[key] = value; }

  Sources sources; ///< Of a bundle.
  std::map<Key, std::string> entries;
};

} // namespace tile::rt
