// The files that an editor sees: those that it has open, over those on disk.
#pragma once

#include "compiler/frontend/syntax/Report.h"
#include "protocol/Request.h"

#include "llvm/Support/LSP/Protocol.h"

namespace tile::lsp {

struct Document {
  llvm::lsp::URIForFile uri;
  std::string text;
  int64_t version = 0;
};

/// A document and the files that it reaches. One that cannot be read is left out.
struct Module {
  Sources sources;
  /// For each source: how the editor names it, and the path in the document that leads to it.
  std::vector<llvm::lsp::URIForFile> uris;
  std::vector<frontend::Position> origins;
};

class Workspace {
public:
  explicit Workspace(std::string kernelFolder) : kernelFolder(std::move(kernelFolder)) {}

  /// Finds files as the runtime does: beside the one that names them, then among the kernels.
  Module load(const Document &root) const;

  std::map<llvm::lsp::URIForFile, Document> documents;

private:
  std::optional<Document> read(const std::string &path) const;

  std::string kernelFolder;
};

} // namespace tile::lsp
