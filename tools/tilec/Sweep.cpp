#include "tools/tilec/Sweep.h"

#include "runtime/binding/Numbers.h"

namespace tile::cli {
namespace {

constexpr size_t maxPoints = 10'000'000;

Range parseRange(const std::string &text) {
  auto number = [&](size_t begin, size_t end) {
    std::optional<Scalar> value = parseNumber(text.substr(begin, end - begin));
    if (!value || value->type != DType::I64 || value->asInt() < 0 || value->asInt() > INT64_MAX / 4)
      throw UsageError{cat("'", text, "' is not a range such as 1..4096 or 64..4096:64")};
    return value->asInt();
  };
  size_t dots = text.find("..");
  size_t colon = text.find(':', dots);
  Range range{number(0, dots), number(dots + 2, colon)};
  if (colon != std::string::npos)
    range.step = number(colon + 1, text.size());
  if (range.last < range.first || range.step == 0)
    throw UsageError{cat("the range '", text, "' is empty, or has a step of zero")};
  return range;
}

} // namespace

std::vector<SweepAxis> parseSweep(const std::vector<std::string> &pins, const ExpandRange &expand) {
  std::vector<SweepAxis> axes;
  for (const std::string &pin : pins) {
    auto [names, values] = splitAssignment(pin);
    SweepAxis axis{split(names, ',')};
    if (axis.names.empty() || split(values, ',').empty())
      throw UsageError{cat("'", pin, "' lacks a name or a value")};
    for (const std::string &value : split(values, ',')) {
      if (value.find("..") == std::string::npos)
        axis.values.emplace_back(trim(value));
      else
        for (int64_t number : expand(axis, parseRange(value)))
          axis.values.push_back(cat(number));
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

std::vector<int64_t> everyValue(const Range &range) {
  int64_t step = range.step.value_or(1);
  if ((range.last - range.first) / step >= maxPoints)
    throw UsageError{cat("a range may have up to ", maxPoints, " values")};
  std::vector<int64_t> values;
  for (int64_t value = range.first; value <= range.last; value += step)
    values.push_back(value);
  return values;
}

size_t pointCount(const std::vector<SweepAxis> &axes) {
  size_t count = 1;
  for (const SweepAxis &axis : axes) {
    count *= axis.values.size();
    if (count > maxPoints)
      throw UsageError{cat("the sweep has more than ", maxPoints, " points")};
  }
  return count;
}

Pins pointAt(const std::vector<SweepAxis> &axes, size_t index) {
  Pins point;
  for (size_t i = axes.size(); i-- > 0; index /= axes[i].values.size())
    for (const std::string &name : axes[i].names)
      point.emplace(trim(name), axes[i].values[index % axes[i].values.size()]);
  return point;
}

std::string describePoint(const Pins &point) {
  return join(point, " ", [](const auto &pin) { return cat(pin.first, '=', pin.second); });
}

} // namespace tile::cli
