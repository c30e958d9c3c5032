// From a launch key to what was chosen for it. Readers take no lock, so nothing is ever removed.
#pragma once

#include "runtime/launch/LaunchKey.h"
#include "runtime/launch/Launcher.h"

#include <deque>

namespace tile::rt {

struct Choice {
  Config config;
  std::vector<Scalar> tuned;        ///< The same values, in the order of their slots.
  std::optional<Launcher> launcher; ///< A `host` has none.
  /// As pins, with every knob.
  std::string text;
  /// The default, taken because no search could run then. A later launch may search.
  bool provisional = false;
};

class ChoiceTable {
public:
  const Choice *find(const LaunchKey &key) const;

  struct Insertion {
    const Choice &choice;
    bool isNewKey;
  };
  /// Takes the place of a provisional choice, and yields to any other.
  Insertion insert(const LaunchKey &key, Choice choice);

  /// Of the recent other keys, the one that differs from `key` in the fewest words, if any.
  std::span<const uint64_t> nearest(const LaunchKey &key);

private:
  struct Row {
    uint64_t hash;
    std::vector<uint64_t> words;
    std::atomic<const Choice *> choice;
  };
  /// Open addressing, with a size that is a power of two, at most half full.
  using Index = std::vector<std::atomic<Row *>>;

  Row *findRow(const LaunchKey &key) const;
  static void enter(Index &index, Row &row);

  std::atomic<Index *> current = nullptr;
  std::mutex mutex;
  std::deque<Index> indices;
  std::deque<Row> rows;
  std::deque<Choice> choices;
};

} // namespace tile::rt
