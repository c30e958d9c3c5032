#include "compiler/frontend/syntax/TokenStream.h"

#include "compiler/frontend/Limits.h"

#include "llvm/ADT/StringExtras.h"

namespace tile::frontend {
namespace {

/// Every other word of the grammar is a keyword only where it can start something.
constexpr std::string_view reservedWords[] = {"let",    "var",   "if",      "else", "for",
                                              "in",     "while", "break",   "and",  "or",
                                              "return", "not",   "continue"};

constexpr std::pair<std::string_view, std::string_view> replacements[] = {
    {"**", "pow(a, b)"}, {"&&", "and"}, {"||", "or"}, {"!", "not"}, {"@", "mma(a, b)"}};

std::string describeInvalid(std::string_view text) {
  if (text[0] == '"')
    return "this string has no closing quote";
  if (text[0] == '\'')
    return "strings are in double quotes";
  if (llvm::isPrint(text[0]))
    return "unexpected character " + quoted(text);
  return "unexpected byte 0x" + llvm::toHex(text.substr(0, 1)) +
         "; only comments and strings may hold more than ASCII";
}

} // namespace

TokenStream::TokenStream(std::string_view text, int file, std::vector<Report> &reports)
    : lexer(text, file), reports(reports) {
  token = lexer.next();
  following = lexer.next();
  previous = token;
}

Token TokenStream::take() {
  openBraces += token.is("{") - (token.is("}") && openBraces > 0);
  previous = token;
  token = following;
  following = lexer.next();
  return previous;
}

bool TokenStream::accept(std::string_view spelling) {
  if (!token.is(spelling))
    return false;
  take();
  return true;
}

void TokenStream::expect(std::string_view spelling) {
  if (!accept(spelling))
    failExpecting(quoted(spelling));
}

void TokenStream::expectClosing(std::string_view spelling, const Token &opening) {
  if (!accept(spelling))
    failExpecting(quoted(spelling), {{opening.position, "to close this " + quoted(opening.text)}});
}

bool TokenStream::atName() const {
  return token.kind == Token::Kind::Word && !llvm::is_contained(reservedWords, token.text);
}

Token TokenStream::expectName(std::string_view what) {
  if (!atName())
    failExpecting(what);
  return take();
}

void TokenStream::report(Position position, std::string message, std::vector<Note> notes) {
  if (reports.empty() || reports.back().position != position)
    reports.push_back({position, std::move(message), std::move(notes)});
  if (reports.size() >= limits::errors)
    throw ParseAbandoned();
}

void TokenStream::fail(Position position, std::string message) {
  report(position, std::move(message));
  throw SyntaxError();
}

void TokenStream::failExpecting(std::string_view what, std::vector<Note> notes) {
  if (token.kind == Token::Kind::Invalid)
    fail(token.position, describeInvalid(token.text));
  for (auto [symbol, replacement] : replacements)
    if (token.is(symbol))
      fail(token.position, quoted(symbol) + " is not an operator; write " + quoted(replacement));

  // What is missing belongs at the end of the line before, not at whatever comes next.
  Position position = token.position;
  if (token.startsLine || atEnd()) {
    position = previous.position;
    position.column += previous.text.size();
  }
  std::string found = atEnd() ? "the end of the file" : quoted(token.text.substr(0, 40));
  report(position, "expected " + std::string(what) + ", found " + found, std::move(notes));
  throw SyntaxError();
}

void TokenStream::abandon(std::string message) {
  report(token.position, std::move(message));
  throw ParseAbandoned();
}

} // namespace tile::frontend
