#include "compiler/frontend/syntax/Program.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/syntax/Parser.h"

namespace tile::frontend {
namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char preludeText[] = {
#embed "../prelude.tile"
};
// While it writes a dependency file, clang embeds a missing file as an empty one.
static_assert(std::size(preludeText) > 1);

const ast::File &prelude() {
  static const std::unique_ptr<ast::File> file = [] {
    std::vector<Report> reports;
    return parse({preludeText, sizeof preludeText}, Position::preludeFile, reports);
  }();
  return *file;
}

bool isVisible(const ast::Declaration &inPrelude, int file) {
  return file == Position::preludeFile || !inPrelude.name.starts_with('_');
}

} // namespace

Program::Program(const Sources &sources, std::vector<Report> &reports)
    : sources(sources), files(sources.size()), imports(sources.size()) {
  if (sources.empty()) {
    reports.push_back({{}, "there is no source file"});
    return;
  }
  std::vector<int> pending = {0};
  for (size_t next = 0; next < pending.size() && reports.size() < limits::errors; ++next)
    if (!files[pending[next]])
      addFile(pending[next], pending, reports);
}

void Program::addFile(int index, std::vector<int> &pending, std::vector<Report> &reports) {
  const SourceFile &source = sources[index];
  files[index] = parse(source.text, index, reports);
  auto find = [&](const std::string &path, Position position) -> std::optional<int> {
    auto found = source.references.find(path);
    if (found != source.references.end() && static_cast<size_t>(found->second) < sources.size())
      return found->second;
    reports.push_back({position, "cannot find " + quoted(path)});
    return std::nullopt;
  };
  for (const ast::Import &import : files[index]->imports) {
    if (std::optional<int> imported = find(import.path, import.position)) {
      imports[index].push_back(*imported);
      pending.push_back(*imported);
    }
  }
  for (const ast::Declaration &declaration : files[index]->declarations) {
    if (declaration.kind == ast::Declaration::Kind::Extern)
      find(declaration.path, declaration.position);
    std::vector<const ast::Declaration *> &namesakes = byName[declaration.name];
    if (namesakes.empty() || namesakes.back()->position.file != index)
      namesakes.push_back(&declaration);
    else
      reports.push_back({declaration.position,
                         quoted(declaration.name) + " is declared twice",
                         {{namesakes.back()->position, "the first is here"}}});
  }
}

const std::vector<bool> &Program::reachableFrom(int file) const {
  auto [entry, isNew] = reachable.try_emplace(file, files.size(), false);
  std::vector<int> pending(isNew, file);
  while (!pending.empty()) {
    int next = pending.back();
    pending.pop_back();
    if (!entry->second[next])
      llvm::append_range(pending, imports[next]);
    entry->second[next] = true;
  }
  return entry->second;
}

std::vector<const ast::Declaration *> Program::lookUp(int file, std::string_view name) const {
  std::vector<const ast::Declaration *> found;
  if (auto named = byName.find(name); named != byName.end() && file != Position::preludeFile) {
    for (const ast::Declaration *declaration : named->second) {
      if (declaration->position.file == file)
        return {declaration};
      if (reachableFrom(file)[declaration->position.file])
        found.push_back(declaration);
    }
  }
  return found.empty() ? lookUpInPrelude(file, name) : found;
}

std::vector<const ast::Declaration *> Program::lookUpInPrelude(int file, std::string_view name) {
  for (const ast::Declaration &declaration : prelude().declarations)
    if (declaration.name == name && isVisible(declaration, file))
      return {&declaration};
  return {};
}

std::vector<std::string_view> Program::visibleNames(int file) const {
  std::vector<std::string_view> names;
  for (size_t other = 0; other < files.size() && file != Position::preludeFile; ++other)
    if (files[other] && reachableFrom(file)[other])
      for (const ast::Declaration &declaration : files[other]->declarations)
        names.push_back(declaration.name);
  for (const ast::Declaration &declaration : prelude().declarations)
    if (isVisible(declaration, file))
      names.push_back(declaration.name);
  return names;
}

std::string Program::entryName(const ast::Declaration &entry) const {
  std::string name(entry.name);
  if (byName.at(entry.name).front() == &entry)
    return name;
  do
    name += "_" + std::to_string(entry.position.file);
  while (byName.contains(name));
  return name;
}

const ast::Declaration *Program::findEntry(std::string_view name) const {
  for (const auto &file : files)
    for (size_t i = 0; file && i < file->declarations.size(); ++i)
      if (file->declarations[i].isEntry() && entryName(file->declarations[i]) == name)
        return &file->declarations[i];
  return nullptr;
}

SourcePosition Program::resolve(Position position) const {
  bool known = static_cast<size_t>(position.file) < sources.size();
  return {known ? sources[position.file].path : "<prelude>", position.line, position.column};
}

} // namespace tile::frontend
