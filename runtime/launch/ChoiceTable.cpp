#include "runtime/launch/ChoiceTable.h"

#include <algorithm>

namespace tile::rt {
namespace {

uint64_t hashOf(const LaunchKey &key) { return quickHash(key.begin(), key.size() * 8); }

} // namespace

ChoiceTable::Row *ChoiceTable::findRow(const LaunchKey &key) const {
  const Index *index = current.load(std::memory_order_acquire);
  if (!index)
    return nullptr;
  uint64_t hash = hashOf(key);
  for (uint64_t at = hash;; ++at) {
    Row *row = (*index)[at & (index->size() - 1)].load(std::memory_order_acquire);
    if (!row || (row->hash == hash && std::equal(key.begin(), key.end(), row->words.begin())))
      return row;
  }
}

const Choice *ChoiceTable::find(const LaunchKey &key) const {
  const Row *row = findRow(key);
  return row ? row->choice.load(std::memory_order_acquire) : nullptr;
}

void ChoiceTable::enter(Index &index, Row &row) {
  uint64_t at = row.hash;
  while (index[at & (index.size() - 1)])
    ++at;
  index[at & (index.size() - 1)] = &row;
}

ChoiceTable::Insertion ChoiceTable::insert(const LaunchKey &key, Choice choice) {
  std::lock_guard lock(mutex);
  if (Row *known = findRow(key)) {
    if (known->choice.load()->provisional && !choice.provisional)
      known->choice = &choices.emplace_back(std::move(choice));
    return {*known->choice, false};
  }
  if (!current || 2 * (rows.size() + 1) > current.load()->size()) {
    Index &larger = indices.emplace_back(current ? 2 * current.load()->size() : 16);
    for (Row &row : rows)
      enter(larger, row);
    current = &larger;
  }
  Row &row = rows.emplace_back();
  row.hash = hashOf(key);
  row.words.assign(key.begin(), key.end());
  row.choice = &choices.emplace_back(std::move(choice));
  enter(*current, row);
  return {*row.choice, true};
}

std::span<const uint64_t> ChoiceTable::nearest(const LaunchKey &key) {
  constexpr size_t recent = 256;
  std::lock_guard lock(mutex);
  std::span<const uint64_t> best;
  size_t fewest = SIZE_MAX;
  for (size_t i = rows.size() - std::min(rows.size(), recent); i < rows.size(); ++i) {
    size_t differences = 0;
    for (size_t word = 0; word < key.size(); ++word)
      differences += key[word] != rows[i].words[word];
    if (differences > 0 && differences <= fewest) {
      fewest = differences;
      best = rows[i].words;
    }
  }
  return best;
}

} // namespace tile::rt
