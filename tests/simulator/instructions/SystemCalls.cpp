// The functions that the driver provides to device code.
#include "tests/simulator/Decoder.h"

#include <cstdio>
#include <cstring>

namespace tile::sim {

static uint64_t load(Warp &warp, unsigned lane, Space space, uint64_t address, unsigned size) {
  uint64_t value = 0;
  std::memcpy(&value, locate(warp, lane, space, address, size, size).data, size);
  return value;
}

static std::string loadString(Warp &warp, unsigned lane, uint64_t address) {
  std::string text;
  while (char c = address ? char(load(warp, lane, Space::Generic, address++, 1)) : '\0')
    text += c;
  return text;
}

template <typename T>
static std::string formatOne(const std::string &specifier, T value) {
  std::string text(std::snprintf(nullptr, 0, specifier.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
  return text;
}

/// The arguments are packed in a buffer, each at its natural alignment.
static std::string format(Warp &warp, unsigned lane, const std::string &pattern, uint64_t next) {
  auto argument = [&](unsigned size) {
    next = (next + size - 1) / size * size + size;
    return load(warp, lane, Space::Generic, next - size, size);
  };
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      text += pattern[at];
      continue;
    }
    size_t end = pattern.find_first_not_of("#0- +123456789.hl", at + 1);
    char kind = end == std::string::npos ? '?' : pattern[end];
    std::string specifier = pattern.substr(at, end - at + 1);
    if (kind == '%')
      text += '%';
    else if (kind == 's')
      text += formatOne(specifier, loadString(warp, lane, argument(8)).c_str());
    else if (std::strchr("fFeEgGaA", kind))
      text += formatOne(specifier, asF64(argument(8)));
    else if (!std::strchr("cdiouxXp", kind))
      warp.fault(lane, "printf has no conversion '", specifier, "'");
    else if (kind == 'p' || specifier.find('l') != std::string::npos)
      text += formatOne(specifier, argument(8));
    else
      text += formatOne(specifier, uint32_t(argument(4)));
    at = end;
  }
  return text;
}

Action decodeSystemCall(const std::string &name, const std::vector<Reg> &arguments) {
  auto argument = [arguments](Warp &warp, unsigned lane, size_t index, unsigned size) {
    return load(warp, lane, Space::Local, warp[arguments[index]][lane], size);
  };
  if (name == "vprintf" && arguments.size() == 2)
    return [=](Warp &warp, Mask mask) {
      for (unsigned lane : Lanes{mask}) {
        std::string pattern = loadString(warp, lane, argument(warp, lane, 0, 8));
        std::fputs(format(warp, lane, pattern, argument(warp, lane, 1, 8)).c_str(), stdout);
      }
      std::fflush(stdout);
    };
  if (name == "__assertfail" && arguments.size() == 5)
    return [=](Warp &warp, Mask mask) {
      unsigned lane = firstLane(mask);
      warp.fault(lane, loadString(warp, lane, argument(warp, lane, 1, 8)), ":",
                 argument(warp, lane, 2, 4),
                 ": assertion failed: ", loadString(warp, lane, argument(warp, lane, 0, 8)));
    };
  return nullptr;
}

} // namespace tile::sim
