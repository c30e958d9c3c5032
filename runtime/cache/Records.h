// The values that stores hold. Their format is versioned by the seal around them.
#pragma once

#include "protocol/Json.h"

namespace tile::rt {

/// Strings of any bytes, as one.
std::string pack(const std::vector<std::string_view> &parts);
/// The parts point into `packed`.
std::optional<std::vector<std::string_view>> unpack(std::string_view packed);

/// A reply with positions in it. Keys leave paths out, so it keeps the paths that it was made with.
std::string encodeReply(const Reply &reply, const Sources &sources);
/// Moves the positions to where `sources` are now.
std::optional<Reply> decodeReply(std::string_view encoded, const Sources &sources);

/// One compile, kept also where it did not fit: pruning that candidate again needs no compiler.
struct Code {
  Reply reply;
  std::string cubin; ///< Empty where the driver is to assemble the PTX.
  std::string assemblerLog;

  const Artifact &artifact() const { return std::get<Artifact>(reply.result); }
};

std::string encodeCode(Code code, const Sources &sources);
std::optional<Code> decodeCode(std::string_view encoded, const Sources &sources);

/// One point of a kernel's tuning space.
struct Config {
  std::map<std::string, Scalar> values; ///< Of the tuned names.
  Knobs knobs;

  /// As pins: "BM=128 stages=4".
  std::string str() const;
  bool operator==(const Config &) const = default;
};

/// The result of a search. Only `winner` is needed to launch; the rest is for people.
struct Tuning {
  Config winner;
  double microseconds = 0;
  std::string kernel;
  std::string gpu;
  std::string architecture;
  int smCount = 0;
  std::string arguments; ///< Those that it was timed on.
};

std::string encodeTuning(const Tuning &tuning);
std::optional<Tuning> decodeTuning(std::string_view encoded);

} // namespace tile::rt
