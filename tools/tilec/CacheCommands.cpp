// tilec cache
#include "runtime/cache/DiskStore.h"
#include "runtime/support/Files.h"
#include "tools/tilec/Output.h"
#include "tools/tilec/Session.h"
#include "tools/tilec/Table.h"

#include <algorithm>
#include <iostream>

namespace tile::cli {
namespace {

/// The writable folder that the environment names.
struct Folder {
  static const std::string &pathIn(const Settings &settings) {
    if (!settings.cacheFolder)
      fail(TILE_ERROR_NOT_FOUND, "there is no cache folder; set TILE_CACHE_DIR");
    return *settings.cacheFolder;
  }

  Settings settings = resolveSettings({});
  Log log{nullptr, nullptr, settings.printedLevel};
  DiskStore store{pathIn(settings), settings.cacheBytes, log};
};

} // namespace

void listCache(const std::string &format) {
  Folder folder;
  Table table{
      {{"kernel"}, {"architecture"}, {"arguments"}, {"winner"}, {"microseconds", true}, {"gpu"}}};
  for (const auto &[key, tuning] : tuningsIn(folder.store))
    table.rows.push_back({tuning.kernel, tuning.architecture, tuning.arguments, tuning.winner.str(),
                          fixed(tuning.microseconds, 2), tuning.gpu});
  std::ranges::sort(table.rows);
  std::cout << table.str(format);
}

void showCacheStats() {
  Folder folder;
  uint64_t bytes = 0;
  std::map<Key::Kind, size_t> counts;
  for (const DiskStore::File &file : folder.store.list()) {
    bytes += file.bytes;
    ++counts[file.key.kind];
  }
  std::cout << "folder          " << *folder.settings.cacheFolder << '\n'
            << "size            " << byteSize(bytes) << " of "
            << byteSize(folder.settings.cacheBytes) << '\n'
            << "code variants   " << counts[Key::Kind::Code] << '\n'
            << "tuning results  " << counts[Key::Kind::Tuning] << '\n'
            << "modules         " << counts[Key::Kind::Signature] << '\n';
}

void pruneCache(const std::string &size) {
  Folder folder;
  uint64_t limit = size.empty() ? folder.settings.cacheBytes : parseByteSize(size, "--size");
  size_t before = folder.store.list().size();
  uint64_t left = folder.store.prune(limit);
  if (left > limit)
    fail(TILE_ERROR_ARGUMENT, "cannot remove entries from ", *folder.settings.cacheFolder);
  std::cout << "removed " << before - std::min(before, folder.store.list().size()) << " entries; "
            << byteSize(left) << " left\n";
}

void exportTunings(const std::string &path) {
  // Other commands take the kernel's file here.
  if (path.ends_with(".tile"))
    throw UsageError{cat("'", path, "' is named like a source; give the file to write")};
  Folder folder;
  Archive archive;
  for (const auto &[key, tuning] : tuningsIn(folder.store))
    archive.put(key, encodeTuning(tuning));
  writeOutput(path, archive.encode(Archive::tunings));
  std::cerr << "exported " << archive.entries.size() << " tuning results\n";
}

void importTunings(const std::string &path) {
  std::optional<std::string> file = readFile(path, 1 << 30);
  if (!file)
    fail(TILE_ERROR_NOT_FOUND, "cannot read '", path, "': ", errnoText());
  Archive archive = Archive::decode(Archive::tunings, *file, path);
  // Such a file chooses among configurations. It must not be able to bring code.
  std::erase_if(archive.entries, [](auto &entry) { return entry.first.kind != Key::Kind::Tuning; });
  Folder folder;
  for (const auto &[key, value] : archive.entries) {
    folder.store.put(key, value);
    if (folder.store.peek(key) != value)
      fail(TILE_ERROR_ARGUMENT, "cannot write to ", *folder.settings.cacheFolder);
  }
  std::cerr << "imported " << archive.entries.size() << " tuning results\n";
}

} // namespace tile::cli
