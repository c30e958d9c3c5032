// The parsed files of one module, and which declaration a name means in each of them.
#pragma once

#include "compiler/frontend/syntax/Ast.h"
#include "protocol/Request.h"

#include <memory>
#include <unordered_map>

namespace tile::frontend {

class Program {
public:
  /// Parses the root file and all that it imports. Adds to `reports` what is wrong with them.
  Program(const Sources &sources, std::vector<Report> &reports);

  const ast::File &root() const { return *files.front(); }
  const Sources &sources;

  /// A file's own declaration, else all of that name among its imports (more than one is
  /// ambiguous), else the prelude's.
  std::vector<const ast::Declaration *> lookUp(int file, std::string_view name) const;
  static std::vector<const ast::Declaration *> lookUpInPrelude(int file, std::string_view name);
  std::vector<std::string_view> visibleNames(int file) const;

  /// The name of an entry point in the `ModuleSignature`. It is unique in the module.
  std::string entryName(const ast::Declaration &entry) const;
  const ast::Declaration *findEntry(std::string_view entryName) const;

  SourcePosition resolve(Position position) const;

private:
  void addFile(int index, std::vector<int> &pending, std::vector<Report> &reports);
  const std::vector<bool> &reachableFrom(int file) const;

  /// Null for a source that is not imported, or that comes after too many errors.
  std::vector<std::unique_ptr<ast::File>> files;
  std::vector<std::vector<int>> imports;
  mutable std::unordered_map<int, std::vector<bool>> reachable;
  std::unordered_map<std::string_view, std::vector<const ast::Declaration *>> byName;
};

} // namespace tile::frontend
