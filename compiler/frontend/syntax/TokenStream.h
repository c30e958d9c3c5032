// The parser's view of the tokens: look-ahead, the rule for line ends, and syntax errors.
#pragma once

#include "compiler/frontend/syntax/Lexer.h"

namespace tile::frontend {

/// Unwinds to the nearest statement or declaration, once the error is recorded.
struct SyntaxError {};
/// Unwinds the whole parse.
struct ParseAbandoned {};

class TokenStream {
public:
  TokenStream(std::string_view text, int file, std::vector<Report> &reports);

  Token take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  void expectClosing(std::string_view spelling, const Token &opening);
  Token expectName(std::string_view what);
  /// A line end counts only outside `(` and `[`.
  bool atLineEnd() const { return token.startsLine && !inBrackets; }
  bool atEnd() const { return token.kind == Token::Kind::End; }
  bool atName() const;

  void report(Position position, std::string message, std::vector<Note> notes = {});
  [[noreturn]] void fail(Position position, std::string message);
  [[noreturn]] void failExpecting(std::string_view what, std::vector<Note> notes = {});
  [[noreturn]] void abandon(std::string message);

  Token previous;
  Token token;
  Token following;
  bool inBrackets = false;
  /// How many `{` have been taken and not closed.
  int openBraces = 0;

private:
  Lexer lexer;
  std::vector<Report> &reports;
};

} // namespace tile::frontend
