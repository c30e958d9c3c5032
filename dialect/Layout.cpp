#include "dialect/Layout.h"

#include <algorithm>
#include <charconv>
#include <deque>

namespace tile {
namespace {

constexpr std::string_view levelLetters = "rlwb";

/// Drops digits of size 1 and joins neighbours that count as one.
Digits normalised(const Digits &digits) {
  Digits result;
  for (Digit digit : digits) {
    if (digit.size == 1)
      continue;
    bool isRegister = digit.level == Level::Register;
    if (isRegister)
      digit.stride = 1;
    if (!result.empty() && result.back().level == digit.level &&
        (isRegister || result.back().stride * result.back().size == digit.stride))
      result.back().size *= digit.size;
    else
      result.push_back(digit);
  }
  return result;
}

int64_t countOf(const Digits &digits, Level level) {
  int64_t product = 1;
  for (const Digit &digit : digits)
    if (digit.level == level)
      product *= digit.size;
  return product;
}

bool takeNumber(std::string_view &text, int64_t &number) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() && number > 0;
}

/// Moves the least significant digits that count to `extent` out of `pool`.
std::optional<Digits> takeDigits(std::deque<Digit> &pool, int64_t extent) {
  Digits taken;
  while (extent > 1) {
    if (pool.empty())
      return std::nullopt;
    Digit &next = pool.front();
    if (extent % next.size == 0) {
      extent /= next.size;
      taken.push_back(next);
      pool.pop_front();
    } else if (next.size % extent == 0) {
      taken.push_back({next.level, extent, next.stride});
      next = {next.level, next.size / extent, next.stride * extent};
      extent = 1;
    } else {
      return std::nullopt;
    }
  }
  return taken;
}

} // namespace

Layout::Layout(const std::vector<Digits> &axes) {
  for (const Digits &digits : axes)
    this->axes.push_back(normalised(digits));
}

std::optional<Layout> Layout::parse(std::string_view text) {
  std::vector<Digits> axes(1);
  while (!text.empty()) {
    char letter = text.front();
    text.remove_prefix(1);
    if (letter == ',')
      axes.emplace_back();
    if (letter == ',' || letter == ' ' || letter == '-')
      continue;
    size_t level = levelLetters.find(letter);
    Digit digit{static_cast<Level>(level)};
    if (level == std::string_view::npos || !takeNumber(text, digit.size))
      return std::nullopt;
    if (text.starts_with(':')) {
      text.remove_prefix(1);
      if (!takeNumber(text, digit.stride))
        return std::nullopt;
    }
    axes.back().push_back(digit);
  }
  return Layout(axes);
}

std::string Layout::str() const {
  std::string text;
  for (const Digits &digits : axes) {
    if (!text.empty())
      text += ", ";
    if (digits.empty())
      text += '-';
    for (const Digit &digit : digits) {
      if (&digit != digits.data())
        text += ' ';
      text += levelLetters[static_cast<int>(digit.level)] + std::to_string(digit.size);
      if (digit.stride != 1)
        text += ':' + std::to_string(digit.stride);
    }
  }
  return text;
}

int64_t Layout::paddedExtent(int axis) const {
  int64_t product = 1;
  for (const Digit &digit : axes[axis])
    product *= digit.size;
  return product;
}

int64_t Layout::count(Level level) const {
  int64_t product = 1;
  for (const Digits &digits : axes)
    product *= countOf(digits, level);
  return product;
}

int64_t Layout::contiguous(int axis) const {
  const Digits &digits = axes[axis];
  return !digits.empty() && digits[0].level == Level::Register ? digits[0].size : 1;
}

bool Layout::startsWith(int axis, const Digits &prefix) const {
  Digits wanted = normalised(prefix);
  int64_t extent = 1;
  for (const Digit &digit : wanted)
    extent *= digit.size;
  std::deque<Digit> pool(axes[axis].begin(), axes[axis].end());
  std::optional<Digits> taken = takeDigits(pool, extent);
  return taken && normalised(*taken) == wanted;
}

std::vector<Coordinates> Layout::registerOffsets() const {
  std::vector<Coordinates> offsets{Coordinates(rank(), 0)};
  offsets.reserve(registers());
  for (int axis = rank() - 1; axis >= 0; --axis) {
    int64_t weight = 1;
    for (const Digit &digit : axes[axis]) {
      size_t known = digit.level == Level::Register ? offsets.size() : 0;
      for (size_t i = 0; i < known * (digit.size - 1); ++i) {
        offsets.push_back(offsets[i]);
        offsets.back()[axis] += weight;
      }
      weight *= digit.size;
    }
  }
  return offsets;
}

int64_t Layout::registerAt(const Coordinates &offsets) const {
  int64_t number = 0;
  int64_t stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    int64_t rest = offsets[axis];
    for (const Digit &digit : axes[axis]) {
      if (digit.level == Level::Register) {
        number += rest % digit.size * stride;
        stride *= digit.size;
      }
      rest /= digit.size;
    }
  }
  return number;
}

int64_t Layout::registerStride(int axis, int digit) const {
  int64_t stride = countOf(Digits(axes[axis].begin(), axes[axis].begin() + digit), Level::Register);
  for (int later = axis + 1; later < rank(); ++later)
    stride *= countOf(axes[later], Level::Register);
  return stride;
}

int64_t Layout::threadOffset(int axis, int64_t lane, int64_t warp, int64_t block) const {
  const int64_t index[] = {0, lane, warp, block};
  int64_t offset = 0;
  int64_t weight = 1;
  for (const Digit &digit : axes[axis]) {
    offset += index[static_cast<int>(digit.level)] / digit.stride % digit.size * weight;
    weight *= digit.size;
  }
  return offset;
}

int64_t Layout::largestThreadOffset(int axis) const {
  int64_t offset = 0;
  int64_t weight = 1;
  for (const Digit &digit : axes[axis]) {
    if (digit.level != Level::Register)
      offset += (digit.size - 1) * weight;
    weight *= digit.size;
  }
  return offset;
}

int64_t Layout::laneBits() const {
  int64_t bits = 0;
  for (const Digits &digits : axes)
    for (const Digit &digit : digits)
      if (digit.level == Level::Lane)
        bits |= (digit.size - 1) * digit.stride;
  return bits;
}

Layout Layout::cleared(int axis) const { return withDigits(axis, {}); }

Layout Layout::withDigits(int axis, const Digits &digits) const {
  Layout result = *this;
  result.axes[axis] = normalised(digits);
  return result;
}

Layout Layout::withoutDigit(int axis, int digit) const {
  Digits digits = axes[axis];
  digits.erase(digits.begin() + digit);
  return withDigits(axis, digits);
}

Layout Layout::sharedAmongLanes(int64_t bits) const {
  std::vector<Digits> result(rank());
  for (int axis = 0; axis < rank(); ++axis)
    for (const Digit &digit : axes[axis]) {
      if (digit.level != Level::Lane) {
        result[axis].push_back(digit);
        continue;
      }
      for (int64_t bit = digit.stride; bit < digit.stride * digit.size; bit *= 2)
        result[axis].push_back({bit & bits ? Level::Register : Level::Lane, 2, bit});
    }
  return Layout(result);
}

Layout Layout::spreadOverLanes() const {
  int64_t idle = (warpSize - 1) & ~laneBits();
  std::vector<Digits> result(rank());
  for (int axis = 0; axis < rank(); ++axis)
    for (Digit digit : axes[axis]) {
      for (; idle && digit.level == Level::Register && digit.size % 2 == 0; idle &= idle - 1) {
        result[axis].push_back({Level::Lane, 2, idle & -idle});
        digit.size /= 2;
      }
      result[axis].push_back(digit);
    }
  return Layout(result);
}

Layout Layout::permuted(std::span<const int64_t> order) const {
  Layout result;
  for (int64_t axis : order)
    result.axes.push_back(axes[axis]);
  return result;
}

// The shapes are cut into the shortest runs of axes with equal products. Within a run the digits
// are pooled and dealt out again, which works while only its outermost axis is padded.
std::optional<Layout> Layout::reshaped(std::span<const int64_t> from,
                                       std::span<const int64_t> to) const {
  std::vector<Digits> result(to.size());
  int source = static_cast<int>(from.size()) - 1;
  int target = static_cast<int>(to.size()) - 1;
  for (int axis = 0; axis <= source; ++axis)
    if (from[axis] == 1 && !axes[axis].empty())
      return std::nullopt;

  while (target >= 0) {
    if (to[target] == 1) {
      --target;
      continue;
    }
    int innermost = target;
    int64_t pooled = 1;
    int64_t needed = to[target];
    bool padded = false;
    Digits digits;
    while (pooled != needed) {
      if (pooled > needed) {
        needed *= to[--target];
        continue;
      }
      if (padded)
        return std::nullopt;
      padded = paddedExtent(source) != from[source];
      pooled *= from[source];
      digits.insert(digits.end(), axes[source].begin(), axes[source].end());
      --source;
    }
    digits = normalised(digits);
    std::deque<Digit> pool(digits.begin(), digits.end());
    for (int axis = innermost; axis > target; --axis) {
      std::optional<Digits> taken = takeDigits(pool, to[axis]);
      if (!taken)
        return std::nullopt;
      result[axis] = *taken;
    }
    result[target--].assign(pool.begin(), pool.end());
  }
  return Layout(result);
}

} // namespace tile
