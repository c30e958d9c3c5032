#include "compiler/frontend/syntax/Lexer.h"

#include "compiler/frontend/syntax/SourceText.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace tile::frontend {
namespace {

/// Longest first. Some exist only so that the parser can say what to write instead.
constexpr std::string_view longSymbols[] = {
    "//=", "<<=", ">>=", "..", "->", "==", "!=", "<=", ">=", "<<", ">>", "//",
    "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "**", "&&", "||"};
constexpr std::string_view shortSymbols = "()[]{},:;.?=<>+-*/%&|^~!@";

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

} // namespace

Lexer::Lexer(std::string_view text, int file) : rest(text), position{file, 1, 1} {
  if (rest.starts_with(byteOrderMark))
    rest.remove_prefix(byteOrderMark.size());
}

void Lexer::advance(size_t bytes) {
  for (char c : rest.substr(0, bytes))
    position.column += startsCharacter(c);
  rest.remove_prefix(bytes);
}

bool Lexer::skipSpace() {
  bool newLine = false;
  while (!rest.empty()) {
    if (size_t length = lineEndLength(rest)) {
      newLine = true;
      rest.remove_prefix(length);
      position = {position.file, position.line + 1, 1};
    } else if (rest[0] == '#') {
      advance(std::min(rest.find_first_of(lineEndBytes), rest.size()));
    } else if (llvm::isSpace(rest[0])) {
      advance(1);
    } else {
      break;
    }
  }
  return newLine;
}

size_t Lexer::numberLength() const {
  bool hex = llvm::StringRef(rest).starts_with_insensitive("0x");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    char c = rest[length];
    bool point = c == '.' && !rest.substr(length).starts_with("..");
    bool sign = (c == '+' || c == '-') && !hex && llvm::toLower(rest[length - 1]) == 'e';
    if (!isWordCharacter(c) && !point && !sign)
      break;
  }
  return length;
}

Token Lexer::next() {
  Token token;
  token.startsLine = skipSpace();
  token.position = position;
  token.text = rest.substr(0, 0);
  if (rest.empty())
    return token;

  size_t length = 1;
  auto extendWhile = [&](auto test) {
    while (length < rest.size() && test(rest[length]))
      ++length;
  };
  if (llvm::isDigit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && llvm::isDigit(rest[1]))) {
    token.kind = Token::Kind::Number;
    length = numberLength();
  } else if (isWordCharacter(rest[0])) {
    token.kind = Token::Kind::Word;
    extendWhile(isWordCharacter);
  } else if (rest[0] == '"') {
    bool escaped = false;
    extendWhile([&](char c) {
      bool ends = c == '\n' || c == '\r' || (c == '"' && !escaped);
      escaped = c == '\\' && !escaped;
      return !ends;
    });
    bool closed = length < rest.size() && rest[length] == '"';
    token.kind = closed ? Token::Kind::String : Token::Kind::Invalid;
    length += closed;
  } else if (shortSymbols.find(rest[0]) != std::string_view::npos) {
    token.kind = Token::Kind::Symbol;
    const auto *symbol = llvm::find_if(longSymbols, [&](auto s) { return rest.starts_with(s); });
    length = symbol == std::end(longSymbols) ? 1 : symbol->size();
  } else {
    token.kind = Token::Kind::Invalid;
    extendWhile(std::not_fn(startsCharacter));
  }
  token.text = rest.substr(0, length);
  advance(length);
  return token;
}

std::optional<Scalar> numberValue(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  llvm::StringRef rest(digits);
  unsigned radix = 10;
  if (rest.consume_front_insensitive("0x"))
    radix = 16;
  else if (rest.consume_front_insensitive("0b"))
    radix = 2;

  if (radix == 10 && rest.find_first_of(".eE") != llvm::StringRef::npos) {
    double real = 0;
    auto [end, error] = std::from_chars(rest.begin(), rest.end(), real);
    if (error != std::errc() || end != rest.end())
      return std::nullopt;
    return Scalar::fromDouble(DType::F64, real);
  }
  uint64_t bits = 0;
  auto [end, error] = std::from_chars(rest.begin(), rest.end(), bits, radix);
  if (error != std::errc() || end != rest.end())
    return std::nullopt;
  return Scalar{bits >> 63 ? DType::U64 : DType::I64, bits};
}

std::string stringValue(std::string_view text) {
  std::string value;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    char c = text[i];
    if (c == '\\') {
      c = text[++i];
      if (c == 'n' || c == 't')
        c = c == 'n' ? '\n' : '\t';
      else if (c != '"' && c != '\\')
        value += '\\';
    }
    value += c;
  }
  return value;
}

} // namespace tile::frontend
