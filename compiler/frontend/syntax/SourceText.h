// What counts as a line and a column of a source file.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tile::frontend {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view lineEndBytes = "\r\n";

/// The bytes of the LF, CRLF or CR that `text` starts with, or 0.
inline size_t lineEndLength(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\n') || text.starts_with('\r');
}

/// A column is one character of UTF-8.
inline bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

/// Counted from 1, and without its end. It is empty past the last line.
inline llvm::StringRef lineOf(llvm::StringRef text, int line) {
  text.consume_front(byteOrderMark);
  for (; line > 1 && !text.empty(); --line) {
    text = text.substr(text.find_first_of(lineEndBytes));
    text = text.substr(lineEndLength(text));
  }
  return text.substr(0, text.find_first_of(lineEndBytes));
}

} // namespace tile::frontend
