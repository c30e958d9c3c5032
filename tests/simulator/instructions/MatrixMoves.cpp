// ldmatrix, stmatrix and movmatrix, on 8x8 matrices of 16-bit elements. Lane 8m + r gives the
// address of row r of matrix m, and is the thread that the row's access is attributed to. Lane l
// holds columns 2(l % 4) and the next of row l / 4.
#include "tests/simulator/Decoder.h"

#include <cstring>

namespace tile::sim {
namespace {

struct Matrix {
  uint16_t rows[8][8];

  uint16_t &held(unsigned lane, unsigned half, bool transposed) {
    unsigned row = lane / 4, column = lane % 4 * 2 + half;
    return transposed ? rows[column][row] : rows[row][column];
  }
  void toRegister(uint64_t *lanes, bool transposed) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      lanes[lane] = held(lane, 0, transposed) | uint32_t(held(lane, 1, transposed)) << 16;
  }
  void fromRegister(const uint64_t *lanes, bool transposed) {
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      held(lane, 0, transposed) = lanes[lane];
      held(lane, 1, transposed) = lanes[lane] >> 16;
    }
  }
};

Action transfer(Decoder &decoder, bool stores, bool transposed) {
  std::string_view count = decoder.takeOneOf({"x1", "x2", "x4"});
  if (count.empty())
    decoder.reject("it lacks .x1, .x2 or .x4");
  std::vector<Reg> registers =
      stores ? decoder.sources(1, count[1] - '0') : decoder.destinations(0, count[1] - '0');
  Address address = decoder.address(!stores, decoder.takeSpace());
  return [=](Warp &warp, Mask) {
    Matrix matrices[4];
    for (size_t m = 0; stores && m < registers.size(); ++m)
      matrices[m].fromRegister(warp[registers[m]], transposed);
    for (unsigned lane = 0; lane < 8 * registers.size(); ++lane) {
      Location location = address.locate(warp, lane, 16, 16);
      if (location.owner != &warp.block)
        warp.fault(lane, "the row is not in this block's shared memory");
      void *row = matrices[lane / 8].rows[lane % 8];
      track(warp, location, 16, threadAccess(warp, lane, stores), stores ? row : nullptr);
      std::memcpy(stores ? location.data : row, stores ? row : location.data, 16);
    }
    for (size_t m = 0; !stores && m < registers.size(); ++m)
      matrices[m].toRegister(warp[registers[m]], transposed);
  };
}

} // namespace

Action decodeMatrixMove(Decoder &decoder) {
  if (!decoder.is("ldmatrix") && !decoder.is("stmatrix") && !decoder.is("movmatrix"))
    return nullptr;
  for (const char *modifier : {"sync", "aligned", "m8n8", "b16"})
    decoder.expect(modifier);
  decoder.instruction.convergence = Convergence::FullWarp;
  bool transposed = decoder.take("trans");
  if (decoder.is("stmatrix"))
    decoder.requireArch(90);
  if (!decoder.is("movmatrix"))
    return transfer(decoder, decoder.is("stmatrix"), transposed);
  return [d = decoder.destination(0), a = decoder.source(1)](Warp &warp, Mask) {
    Matrix matrix;
    matrix.fromRegister(warp[a], false);
    matrix.toRegister(warp[d], true);
  };
}

} // namespace tile::sim
