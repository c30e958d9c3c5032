// How mma and wgmma spread matrices over registers. A warp has 16 rows. Its lanes form 8 groups of
// 4: the group picks a row (of B, a column), and the lane within it a place along that row.
#pragma once

#include "tests/simulator/Decoder.h"

namespace tile::sim {

/// Whether the tensor cores multiply `a` by `b` into an accumulator of type `d`.
bool canMultiply(Type d, Type a, Type b);

/// Reads matrix inputs of up to 32 bits as floats, which hold all of them exactly.
class ElementReader {
public:
  explicit ElementReader(Type type);

  float operator()(uint32_t bits) const {
    return table ? table[bits & type.mask()] : asF32(bits & ~uint32_t(0x1FFF));
  }

  Type type;

private:
  /// Null for tf32.
  const float *table = nullptr;
};

/// Fills `a[row * k + column]`. Registers alternate between the upper and lower 8 rows.
void readFragmentA(Warp &warp, std::span<const Reg> registers, const ElementReader &read,
                   unsigned k, float *a);

/// `product[row * n + column]` for 16 rows of `a`, and `b[index * n + column]`.
void multiplyRows(const float *a, const float *b, unsigned n, unsigned k, float *product);

/// The accumulator registers of `n` columns: pairs of columns, alternating between the upper and
/// lower 8 rows, then 8 columns further on. f16 keeps a pair in one register.
struct Accumulator {
  Type type;
  unsigned n;
  std::vector<Reg> in, out;
  bool saturates = false;

  static unsigned registerCount(Type type, unsigned m, unsigned n) {
    return m * n / warpSize / (type.bits == 16 ? 2 : 1);
  }
  /// Where a lane's element is in a row-major matrix.
  unsigned position(unsigned element, unsigned lane) const {
    return (lane / 4 + (element & 2) * 4) * n + element / 4 * 8 + lane % 4 * 2 + element % 2;
  }
  /// `out = in + product`; lanes outside `keep` ignore `in`.
  void add(Warp &warp, const float *product, Mask keep) const;
  /// For float accumulators; lanes outside `keep` give zero.
  void read(Warp &warp, float *matrix, Mask keep) const;
};

} // namespace tile::sim
