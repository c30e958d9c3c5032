#include "runtime/support/Text.h"

#include <charconv>

namespace tile::rt {

std::string fixed(double value, int decimals) {
  char text[400];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, decimals).ptr};
}

std::string byteSize(uint64_t bytes) {
  if (bytes < 1024)
    return cat(bytes, " B");
  const char *prefix = "KMGTPE";
  double amount = bytes / 1024.0;
  for (; amount >= 1024; ++prefix)
    amount /= 1024;
  return cat(fixed(amount, 1), ' ', *prefix, "iB");
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t begin = 0; begin < text.size();) {
    size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin)
      pieces.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks(" \t\r\n\0", 5);
  size_t begin = text.find_first_not_of(blanks);
  if (begin == std::string_view::npos)
    return {};
  return text.substr(begin, text.find_last_not_of(blanks) + 1 - begin);
}

} // namespace tile::rt
