#pragma once

#include "compiler/frontend/syntax/Lexer.h"
#include "compiler/frontend/syntax/Program.h"

namespace tile::lsp {

/// Markdown about a token of the root file: what it declares or refers to, and each type and shape
/// that it takes when the entry points are checked. Empty if there is nothing to say.
std::string describeToken(const frontend::Program &program, const frontend::Token &token);

} // namespace tile::lsp
