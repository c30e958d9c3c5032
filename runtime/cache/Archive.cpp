#include "runtime/cache/Archive.h"

#include "runtime/cache/Records.h"
#include "runtime/support/Error.h"

#include <charconv>

namespace tile::rt {
namespace {

/// These files outlive the library that made them. So this must also rise when a record, the making
/// of a key, or the meaning of an `Artifact` changes, and the earlier formats must still be read:
/// tests/cli/stored/ has a sample of each.
constexpr int formatVersion = 1;

std::string prefixOf(std::string_view kind) { return cat("tilec ", kind, ' '); }

} // namespace

bool Archive::startsAs(std::string_view kind, std::string_view file) {
  return file.starts_with(prefixOf(kind));
}

std::string Archive::encode(std::string_view kind) const {
  std::string body = pack({toJson(DescribeRequest{sources})});
  for (const auto &[key, value] : entries)
    body += pack({key.name(), value});
  return cat(prefixOf(kind), formatVersion, '\n', seal(kind, body));
}

Archive Archive::decode(std::string_view kind, std::string_view file, const std::string &path) {
  if (!startsAs(kind, file))
    fail(TILE_ERROR_FORMAT, "'", path, "' is no tilec ", kind, " file");
  int version = formatVersion;
  const char *end = std::from_chars(file.begin() + prefixOf(kind).size(), file.end(), version).ptr;
  if (version != formatVersion)
    fail(TILE_ERROR_FORMAT, "the ", kind, " file '", path, "' has format ", version,
         ", but this tilec reads format ", formatVersion);

  auto whole = [&](auto part) {
    if (!part)
      fail(TILE_ERROR_FORMAT, "the ", kind, " file '", path, "' is damaged");
    return std::move(*part);
  };
  std::string body = whole(unseal(kind, {std::min(end + 1, file.end()), file.end()}));
  std::vector<std::string_view> parts = whole(unpack(body));
  std::string error;
  Request request = whole(parts.size() % 2 ? parseRequest(parts[0], error) : std::nullopt);
  Archive archive;
  archive.sources = whole(std::get_if<DescribeRequest>(&request)).sources;
  for (size_t i = 1; i < parts.size(); i += 2)
    archive.put(whole(Key::fromName(parts[i])), parts[i + 1]);
  return archive;
}

std::optional<std::string> Archive::get(const Key &key) {
  auto found = entries.find(key);
  return found == entries.end() ? std::nullopt : std::optional(found->second);
}

} // namespace tile::rt
