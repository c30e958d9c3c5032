#pragma once

#include <cstdint>
#include <string_view>

namespace tile::sim {

struct Token {
  enum Kind { End, Word, Directive, Number, String, Punctuation };
  Kind kind = End;
  std::string_view text;
  uint32_t line = 1;
};

/// Splits PTX into tokens, with one of look-ahead. Every dot outside a number starts a Directive,
/// so `ld.shared::cta.b32` is a Word and two Directives.
class Lexer {
public:
  explicit Lexer(std::string_view text) : text(text) { next(); }

  const Token &peek() const { return current; }
  Token next();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  std::string_view expect(Token::Kind kind, const char *what);
  /// Drops the remaining tokens of a line, for the directives that have no semicolon.
  void skipLine(uint32_t number);
  [[noreturn]] void unexpected(std::string_view wanted) const;

private:
  char at(size_t index) const { return index < text.size() ? text[index] : '\0'; }
  void skipBlanks();
  Token::Kind scan();

  std::string_view text;
  size_t position = 0;
  uint32_t line = 1;
  Token current;
};

} // namespace tile::sim
