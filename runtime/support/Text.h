// Builds messages.
#pragma once

#include "protocol/Signature.h"

#include <functional>
#include <utility>

namespace tile::rt {

template <typename T>
void append(std::string &text, const T &part) {
  if constexpr (std::is_same_v<T, DType>)
    text += nameOf(part);
  else if constexpr (std::is_same_v<T, Scalar>)
    text += part.str();
  else if constexpr (std::is_same_v<T, SourcePosition>)
    text += part.file + ':' + std::to_string(part.line) + ':' + std::to_string(part.column);
  else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>)
    text += std::to_string(part);
  else
    text += part;
}

template <typename... Parts>
std::string cat(const Parts &...parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <typename Range, typename Spell = std::identity>
std::string join(const Range &items, std::string_view separator = ", ", Spell spell = {}) {
  std::string text;
  std::string_view before;
  for (const auto &item : items) {
    text += std::exchange(before, separator);
    append(text, spell(item));
  }
  return text;
}

std::string fixed(double value, int decimals);
/// "512 B", "1.5 MiB".
std::string byteSize(uint64_t bytes);
/// Leaves out empty pieces.
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);

} // namespace tile::rt
