// Where each element of a tile lives.
//
// A coordinate along an axis is written in a mixed radix, and each of its digits is a piece of a
// register number, a lane, a warp or a block of the cluster. The accumulator of a 128 x 256 wgmma:
//
//   rows     l8:4 r2 w8     lane / 4, then two registers, then the warp
//   columns  r2 l4 r32      two registers, then lane % 4, then 32 more
//
// So a coordinate is a part that depends on the thread plus a constant that depends on the
// register, and all addressing follows from that. Hardware that no digit uses holds copies. Where
// an axis's digits count further than its extent, the excess is padding, and holds garbage.
//
// Registers have no names of their own: they are numbered by their constants, in row-major order.
// Two layouts that put every element in the same thread are therefore equal.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tile {

constexpr int warpSize = 32;

enum class Level : uint8_t { Register, Lane, Warp, Block };

struct Digit {
  Level level = Level::Register;
  int64_t size = 1;
  /// The digit of hardware index `i` is `i / stride % size`. Unused for registers.
  int64_t stride = 1;

  bool operator==(const Digit &) const = default;
};

/// The least significant first.
using Digits = std::vector<Digit>;
using Coordinates = std::vector<int64_t>;

class Layout {
public:
  /// A scalar's layout.
  Layout() = default;
  explicit Layout(const std::vector<Digits> &axes);

  /// Reads what `str` writes: "l8:4 r2 w8, r2 l4 r32".
  static std::optional<Layout> parse(std::string_view text);
  std::string str() const;

  int rank() const { return static_cast<int>(axes.size()); }
  const Digits &digits(int axis) const { return axes[axis]; }
  int64_t paddedExtent(int axis) const;
  /// How many distinct values the digits of this level take.
  int64_t count(Level level) const;
  int64_t registers() const { return count(Level::Register); }
  /// How many neighbours along the axis a thread holds.
  int64_t contiguous(int axis) const;
  bool startsWith(int axis, const Digits &prefix) const;

  /// The constant part of each register's coordinates.
  std::vector<Coordinates> registerOffsets() const;
  /// The register with these constants.
  int64_t registerAt(const Coordinates &offsets) const;
  /// How far apart in register numbers the values of a register digit are.
  int64_t registerStride(int axis, int digit) const;
  /// The thread's part of the coordinate.
  int64_t threadOffset(int axis, int64_t lane, int64_t warp, int64_t block) const;
  int64_t largestThreadOffset(int axis) const;
  /// The bits of a lane's number that the digits use.
  int64_t laneBits() const;

  /// The axis is left without digits: every thread holds its position 0.
  Layout cleared(int axis) const;
  Layout withDigits(int axis, const Digits &digits) const;
  Layout withoutDigit(int axis, int digit) const;
  /// The lanes that differ only in these bits all hold what any of them held.
  Layout sharedAmongLanes(int64_t bits) const;
  /// Lanes that held copies divide their registers between them, as far as those can be halved.
  Layout spreadOverLanes() const;
  Layout permuted(std::span<const int64_t> order) const;
  /// The layout under which a reshape moves nothing, and renumbers no register, if there is one.
  std::optional<Layout> reshaped(std::span<const int64_t> from, std::span<const int64_t> to) const;

  bool operator==(const Layout &) const = default;

private:
  std::vector<Digits> axes;
};

} // namespace tile
