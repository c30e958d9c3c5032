// Splits source text into tokens, on demand.
#pragma once

#include "compiler/frontend/syntax/Report.h"
#include "protocol/Scalar.h"

namespace tile::frontend {

struct Token {
  enum class Kind : uint8_t { Word, Number, String, Symbol, Invalid, End };

  Kind kind = Kind::End;
  std::string_view text;
  Position position;
  /// Line ends are not tokens, because only the parser knows where they matter.
  bool startsLine = false;

  bool is(std::string_view spelling) const { return text == spelling; }
};

class Lexer {
public:
  Lexer(std::string_view text, int file);

  Token next();

private:
  bool skipSpace();
  size_t numberLength() const;
  void advance(size_t bytes);

  std::string_view rest;
  Position position;
};

/// An i64, a u64 if only that holds it, or an f64. Nothing if it is malformed or out of range.
std::optional<Scalar> numberValue(std::string_view text);
/// The contents of a string token.
std::string stringValue(std::string_view text);

} // namespace tile::frontend
