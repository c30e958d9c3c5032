#include "compiler/frontend/syntax/References.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/syntax/Lexer.h"

namespace tile {

std::vector<Reference> findReferences(std::string_view text) {
  using frontend::Token;
  std::vector<Reference> references;
  frontend::Lexer lexer(text.substr(0, limits::sourceBytes), 0);
  Token previous;
  for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
    if (token.kind == Token::Kind::String && (previous.is("import") || previous.is("from")))
      references.push_back({frontend::stringValue(token.text), previous.is("import"),
                            token.position.line, token.position.column});
    previous = token;
  }
  return references;
}

} // namespace tile
