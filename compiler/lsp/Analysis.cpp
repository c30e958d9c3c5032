#include "compiler/lsp/Analysis.h"

#include "compiler/frontend/check/Describe.h"
#include "compiler/frontend/check/Names.h"
#include "compiler/frontend/syntax/SourceText.h"
#include "compiler/lsp/Hover.h"

namespace tile::lsp {
namespace {

namespace protocol = llvm::lsp;
using namespace frontend;

/// The protocol counts in UTF-16, where a character of four bytes takes two units.
int unitsOf(llvm::StringRef text) {
  return llvm::count_if(text, startsCharacter) +
         llvm::count_if(text, [](unsigned char byte) { return byte >= 0xF0; });
}

/// The part of a line that stands before a column.
llvm::StringRef before(llvm::StringRef line, int column) {
  size_t length = 0;
  while (length < line.size() && (column -= startsCharacter(line[length])) > 0)
    ++length;
  return line.take_front(length);
}

} // namespace

Analysis::Analysis(Module loaded)
    : module(std::move(loaded)), program(module.sources, syntaxErrors) {}

protocol::Location Analysis::locationOf(Position position) const {
  llvm::StringRef line = lineOf(module.sources[position.file].text, position.line);
  llvm::StringRef head = before(line, position.column);
  Token token = Lexer(line.drop_front(head.size()), position.file).next();
  int start = unitsOf(head);
  int length = token.position.column == 1 ? unitsOf(token.text) : 0;
  return {module.uris[position.file],
          {{position.line - 1, start}, {position.line - 1, start + length}}};
}

std::optional<Token> Analysis::tokenAt(protocol::Position cursor) const {
  if (cursor.line < 0 || cursor.line == INT_MAX)
    return std::nullopt;
  llvm::StringRef line = lineOf(module.sources[0].text, cursor.line + 1);
  Lexer lexer(line, 0);
  std::optional<Token> found;
  const char *counted = line.data();
  int end = 0;
  for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
    token.position.line = cursor.line + 1;
    end += unitsOf({counted, static_cast<size_t>(token.text.end() - counted)});
    counted = token.text.end();
    // A cursor just after a name is still on it.
    bool isWord = token.kind == Token::Kind::Word;
    bool covers = end - unitsOf(token.text) <= cursor.character && cursor.character < end + isWord;
    if (covers && !found)
      found = token;
  }
  return found;
}

protocol::Diagnostic Analysis::translate(Report report) const {
  // What is wrong in another file is shown at the call or the import that leads there.
  if (report.position.file != 0) {
    auto call = llvm::find_if(report.notes, [](const Note &note) { return !note.position.file; });
    Position here =
        call == report.notes.end() ? module.origins[report.position.file] : call->position;
    report.notes.insert(report.notes.begin(),
                        {std::exchange(report.position, here), report.message});
  }
  protocol::Diagnostic diagnostic{locationOf(report.position).range,
                                  report.isWarning ? protocol::DiagnosticSeverity::Warning
                                                   : protocol::DiagnosticSeverity::Error,
                                  "tilec", llvm::json::fixUTF8(report.message)};
  diagnostic.relatedInformation.emplace();
  for (const Note &note : report.notes)
    diagnostic.relatedInformation->emplace_back(locationOf(note.position),
                                                llvm::json::fixUTF8(note.message));
  return diagnostic;
}

std::vector<protocol::Diagnostic> Analysis::diagnostics() const {
  std::vector<Report> reports = syntaxErrors;
  if (reports.empty())
    describe(program, reports);
  std::vector<protocol::Diagnostic> diagnostics;
  for (Report &report : reportsToShow(reports))
    diagnostics.push_back(translate(std::move(report)));
  return diagnostics;
}

std::optional<protocol::Hover> Analysis::hover(protocol::Position cursor) const {
  std::optional<Token> token = tokenAt(cursor);
  std::string text = token ? describeToken(program, *token) : "";
  if (text.empty())
    return std::nullopt;
  protocol::Hover hover(locationOf(token->position).range);
  hover.contents.value = llvm::json::fixUTF8(text);
  return hover;
}

std::optional<protocol::Location> Analysis::definition(protocol::Position cursor) const {
  std::optional<Token> token = tokenAt(cursor);
  if (!token)
    return std::nullopt;
  if (token->kind == Token::Kind::String) {
    auto file = module.sources[0].references.find(stringValue(token->text));
    if (file == module.sources[0].references.end())
      return std::nullopt;
    return protocol::Location(module.uris[file->second], {});
  }
  std::optional<NameUse> use = findName(program, token->position);
  std::optional<Position> target = use ? use->local : std::nullopt;
  if (use && use->declaration && !use->declaration->position.inPrelude())
    target = use->declaration->position;
  return target ? std::optional(locationOf(*target)) : std::nullopt;
}

} // namespace tile::lsp
