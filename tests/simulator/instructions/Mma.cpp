#include "tests/simulator/instructions/Fragments.h"

#include <cmath>

namespace tile::sim {

static Action multiplyF64(const Accumulator &accumulator, const std::vector<Reg> &a,
                          const std::vector<Reg> &b, unsigned m, unsigned k) {
  return [=](Warp &warp, Mask) {
    double sums[4][warpSize];
    for (unsigned r = 0; r < accumulator.in.size(); ++r) {
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        unsigned row = accumulator.position(r, lane) / 8,
                 column = accumulator.position(r, lane) % 8;
        double sum = asF64(warp[accumulator.in[r]][lane]);
        for (unsigned i = 0; i < k; ++i)
          sum = std::fma(asF64(warp[a[i / 4 * (m / 8) + row / 8]][row % 8 * 4 + i % 4]),
                         asF64(warp[b[i / 4]][column * 4 + i % 4]), sum);
        sums[r][lane] = sum;
      }
    }
    for (unsigned r = 0; r < accumulator.out.size(); ++r)
      for (unsigned lane = 0; lane < warpSize; ++lane)
        warp[accumulator.out[r]][lane] = bitsOf(sums[r][lane]);
  };
}

static void readFragmentB(Warp &warp, std::span<const Reg> registers, const ElementReader &read,
                          float *b) {
  unsigned bits = read.type.bits, packed = 32 / bits;
  for (unsigned r = 0; r < registers.size(); ++r) {
    const uint64_t *lanes = warp[registers[r]];
    for (unsigned lane = 0; lane < warpSize; ++lane)
      for (unsigned i = 0; i < packed; ++i)
        b[((r * 4 + lane % 4) * packed + i) * 8 + lane / 4] = read(lanes[lane] >> (i * bits));
  }
}

static bool isKnownShape(unsigned m, unsigned n, unsigned k, Type input) {
  if (input.is(Format::F64))
    return n == 8 && (m == 8 ? k == 4 : m == 16 && (k == 4 || k == 8 || k == 16));
  unsigned rowBits = k * input.bits;
  if (m == 8)
    return n == 8 && rowBits == 128 && !input.isFloat();
  return m == 16 && n == 8 && (rowBits == 128 || rowBits == 256);
}

Action decodeMma(Decoder &decoder) {
  if (!decoder.is("mma"))
    return nullptr;
  for (const char *modifier : {"sync", "aligned", "row", "col"})
    decoder.expect(modifier);
  decoder.instruction.convergence = Convergence::FullWarp;
  auto [m, n, k] = decoder.takeShape();
  Type result = decoder.takeType(), left = decoder.takeType(), right = decoder.takeType();
  Type addend = decoder.takeType();
  if (!isKnownShape(m, n, k, left) || !canMultiply(result, left, right) ||
      addend.kind != result.kind || addend.bits != result.bits)
    decoder.reject("the simulator does not know this shape for these types");
  if (left.isFloat() && left.bits == 8)
    decoder.requireArch(89);
  if (left.is(Format::F64) && m == 16)
    decoder.requireArch(90);

  unsigned count = Accumulator::registerCount(result, m, n), packed = std::max(32 / left.bits, 1);
  Accumulator accumulator = {result, n, decoder.sources(3, count, result),
                             decoder.destinations(0, count), decoder.take("satfinite")};
  std::vector<Reg> a = decoder.sources(1, m * k / warpSize / packed, left);
  std::vector<Reg> b = decoder.sources(2, n * k / warpSize / packed, right);
  if (left.is(Format::F64)) {
    decoder.take("rn");
    return multiplyF64(accumulator, a, b, m, k);
  }
  return [=, readA = ElementReader(left), readB = ElementReader(right)](Warp &warp, Mask) {
    float matrixA[16 * 32], matrixB[32 * 8], product[16 * 8];
    if (m == 8)
      std::fill_n(matrixA, 16 * k, 0.0f);
    readFragmentA(warp, a, readA, k, matrixA);
    readFragmentB(warp, b, readB, matrixB);
    multiplyRows(matrixA, matrixB, 8, k, product);
    accumulator.add(warp, product, allLanes);
    warp.cluster.extraCycles += 4;
  };
}

} // namespace tile::sim
