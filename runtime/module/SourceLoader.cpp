#include "runtime/module/SourceLoader.h"

#include "runtime/support/Files.h"
#include "runtime/support/Installation.h"

#include <filesystem>

namespace tile::rt {
namespace {

namespace fs = std::filesystem;

std::vector<Reference> referencesOf(Context &context, const std::string &text) {
  if (text.find("import") == std::string::npos && text.find("extern") == std::string::npos)
    return {};
  Key key{Key::Kind::References, digestOf({text})};
  std::string error;
  std::optional<Reply> reply = parseReply(context.cache.get(key).value_or(""), error);
  if (!reply) {
    context.count(Counter::Parses);
    reply = context.compiler->ask(ReferencesRequest{text});
    context.cache.put(key, toJson(*reply));
  }
  // A text that does not parse has no references. Its errors come with the signature, and a path.
  auto *references = std::get_if<std::vector<Reference>>(&reply->result);
  return references ? std::move(*references) : std::vector<Reference>();
}

/// The same for every path to one file.
std::string identityOf(const std::string &path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  return error ? path : real.string();
}

std::string locate(const Reference &reference, const SourcePosition &position) {
  for (const std::string &folder : {folderOf(position.file), kernelFolder()})
    if (std::string path = fs::path(folder) / reference.path; isFile(path))
      return path;
  fail(TILE_ERROR_SOURCE, position, ": error: cannot find '", reference.path,
       "' beside this file or in ", kernelFolder());
}

} // namespace

SourceFile readSource(const std::string &path) {
  // Only a plain file is read up to a bundle's size, since a device may have no end.
  std::optional<std::string> text = readFile(path, isFile(path) ? maxBundleBytes : maxSourceBytes);
  if (text)
    return {path, std::move(*text)};
  std::string reason = errnoText();
  if (errno == ENOENT && !path.starts_with('.'))
    if (std::string installed = fs::path(kernelFolder()) / path; isFile(installed))
      return readSource(installed);
  fail(TILE_ERROR_NOT_FOUND, "cannot read '", path, "': ", reason);
}

Sources loadSources(Context &context, SourceFile root) {
  std::map<std::string, int> indices{{identityOf(root.path), 0}};
  Sources sources{std::move(root)};
  std::vector<bool> isTile{true};
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].text.size() > maxSourceBytes)
      fail(TILE_ERROR_SOURCE, sources[i].path, ":1:1: error: a source file may have up to ",
           byteSize(maxSourceBytes));
    if (!isTile[i])
      continue;
    for (const Reference &reference : referencesOf(context, sources[i].text)) {
      SourcePosition position{sources[i].path, reference.line, reference.column};
      std::string path = locate(reference, position);
      auto [known, isNew] = indices.emplace(identityOf(path), sources.size());
      if (known->second == i)
        context.log.relay(path, cat(position, ": warning: '", reference.path,
                                    "' is this file itself; to import an installed file of that "
                                    "name, rename this one"));
      sources[i].references[reference.path] = known->second;
      if (!isNew)
        continue;
      if (sources.size() == maxSourceFiles)
        fail(TILE_ERROR_SOURCE, position, ": error: a module may have up to ", maxSourceFiles,
             " files");
      try {
        sources.push_back(readSource(path));
      } catch (const Error &error) {
        fail(TILE_ERROR_SOURCE, position, ": error: ", error.what());
      }
      isTile.push_back(reference.isImport);
    }
  }
  return sources;
}

} // namespace tile::rt
