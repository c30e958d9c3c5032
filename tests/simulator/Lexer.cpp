#include "tests/simulator/Lexer.h"

#include "tests/simulator/Error.h"

#include <algorithm>

namespace tile::sim {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

static bool isWordCharacter(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

void Lexer::skipBlanks() {
  while (position < text.size()) {
    char c = text[position];
    size_t end = position + 1;
    if (c == '/' && at(end) == '/')
      end = std::min(text.find('\n', end), text.size());
    else if (c == '/' && at(end) == '*')
      end = std::min(text.find("*/", end + 1), text.size() - 2) + 2;
    else if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
      return;
    line += std::count(text.begin() + position, text.begin() + end, '\n');
    position = end;
  }
}

Token::Kind Lexer::scan() {
  if (position == text.size())
    return Token::End;
  char first = text[position++];
  if (first == '"') {
    while (position < text.size() && text[position] != '"')
      position += text[position] == '\\' ? 2 : 1;
    position = std::min(position + 1, text.size());
    return Token::String;
  }
  if (isDigit(first)) {
    bool hasPoint = false;
    for (;; ++position) {
      char c = at(position);
      hasPoint |= c == '.';
      bool exponentSign = hasPoint && (c == '-' || c == '+') && (at(position - 1) | 0x20) == 'e';
      if (!isWordCharacter(c) && c != '.' && !exponentSign)
        return Token::Number;
    }
  }
  if (!isWordCharacter(first) && first != '%' && first != '.')
    return Token::Punctuation;
  for (;;) {
    if (isWordCharacter(at(position)))
      ++position;
    else if (first == '.' && at(position) == ':' && at(position + 1) == ':')
      position += 2;
    else
      return first == '.' ? Token::Directive : Token::Word;
  }
}

Token Lexer::next() {
  Token token = current;
  skipBlanks();
  size_t start = position;
  current.line = line;
  current.kind = scan();
  current.text = text.substr(start, position - start);
  return token;
}

bool Lexer::accept(std::string_view spelling) {
  if (current.text != spelling)
    return false;
  next();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling))
    unexpected(concat("'", spelling, "'"));
}

std::string_view Lexer::expect(Token::Kind kind, const char *what) {
  if (current.kind != kind)
    unexpected(what);
  return next().text;
}

void Lexer::skipLine(uint32_t number) {
  while (current.kind != Token::End && current.line == number)
    next();
}

void Lexer::unexpected(std::string_view wanted) const {
  fail("PTX line ", current.line, ": expected ", wanted, ", found ",
       current.kind == Token::End ? "the end of the text" : concat("'", current.text, "'"));
}

} // namespace tile::sim
