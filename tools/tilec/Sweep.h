// Values of -D that stand for several: lists ("1,16,128") and ranges ("64..8192", or "64..8192:64"
// with a step). Names that are tied ("M,N,K=1024,2048") take the same value.
#pragma once

#include "tools/tilec/Session.h"

namespace tile::cli {

struct Range {
  int64_t first;
  int64_t last;
  std::optional<int64_t> step;
};

struct SweepAxis {
  std::vector<std::string> names;
  std::vector<std::string> values;
};

/// Which values of a range are visited is each command's own.
using ExpandRange = std::function<std::vector<int64_t>(const SweepAxis &, const Range &)>;

std::vector<SweepAxis> parseSweep(const std::vector<std::string> &pins, const ExpandRange &expand);

/// From the first by its step, which is 1 by default.
std::vector<int64_t> everyValue(const Range &range);

/// Refuses a sweep that is too large to finish.
size_t pointCount(const std::vector<SweepAxis> &axes);
/// The last axis varies fastest.
Pins pointAt(const std::vector<SweepAxis> &axes, size_t index);

/// "M=1024 N=64"
std::string describePoint(const Pins &point);

} // namespace tile::cli
