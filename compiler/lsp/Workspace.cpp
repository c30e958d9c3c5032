#include "compiler/lsp/Workspace.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/syntax/References.h"

#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

namespace tile::lsp {
namespace {

namespace fs = std::filesystem;

/// The same for every path to one file, even one that is not saved yet.
std::string identityOf(const fs::path &path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

} // namespace

std::optional<Document> Workspace::read(const std::string &path) const {
  for (const auto &[uri, document] : documents)
    if (identityOf(uri.file().str()) == path)
      return document;
  std::error_code error;
  uint64_t size = fs::file_size(path, error);
  if (error)
    return std::nullopt;
  // One byte too many is enough for the parser to refuse it.
  auto buffer = llvm::MemoryBuffer::getFileSlice(path, std::min(size, limits::sourceBytes + 1), 0,
                                                 /*IsVolatile=*/true);
  auto uri = llvm::expectedToOptional(llvm::lsp::URIForFile::fromFile(path));
  if (!buffer || !uri)
    return std::nullopt;
  return Document{*uri, (*buffer)->getBuffer().str()};
}

Module Workspace::load(const Document &root) const {
  Module module{{{root.uri.file().str(), root.text}}, {root.uri}, {frontend::Position()}};
  std::map<std::string, int> indices = {{identityOf(module.sources[0].path), 0}};
  std::vector<int> imported = {0};

  auto indexOf = [&](const std::string &path, const Reference &reference, int from) {
    if (!indices.contains(path)) {
      std::optional<Document> file = read(path);
      if (!file)
        return std::optional<int>();
      if (reference.isImport)
        imported.push_back(module.sources.size());
      indices[path] = module.sources.size();
      module.sources.push_back({path, std::move(file->text)});
      module.uris.push_back(file->uri);
      module.origins.push_back(from == 0 ? frontend::Position{0, reference.line, reference.column}
                                         : module.origins[from]);
    }
    return std::optional(indices[path]);
  };
  for (size_t next = 0; next < imported.size(); ++next) {
    int from = imported[next];
    fs::path folders[] = {fs::path(module.sources[from].path).parent_path(), kernelFolder};
    for (const Reference &reference : findReferences(module.sources[from].text)) {
      for (const fs::path &folder : folders) {
        if (auto index = indexOf(identityOf(folder / reference.path), reference, from)) {
          module.sources[from].references[reference.path] = *index;
          break;
        }
      }
    }
  }
  return module;
}

} // namespace tile::lsp
