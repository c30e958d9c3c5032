// What the front end can say about one document, in an editor's terms. It takes milliseconds, so
// each question starts from the text.
#pragma once

#include "compiler/frontend/syntax/Lexer.h"
#include "compiler/frontend/syntax/Program.h"
#include "compiler/lsp/Workspace.h"

namespace tile::lsp {

class Analysis {
public:
  explicit Analysis(Module module);

  std::vector<llvm::lsp::Diagnostic> diagnostics() const;
  std::optional<llvm::lsp::Hover> hover(llvm::lsp::Position cursor) const;
  std::optional<llvm::lsp::Location> definition(llvm::lsp::Position cursor) const;

private:
  std::optional<frontend::Token> tokenAt(llvm::lsp::Position cursor) const;
  /// Of the token that starts there.
  llvm::lsp::Location locationOf(frontend::Position position) const;
  llvm::lsp::Diagnostic translate(frontend::Report report) const;

  Module module;
  std::vector<frontend::Report> syntaxErrors;
  frontend::Program program;
};

} // namespace tile::lsp
