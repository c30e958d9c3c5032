// The conversions that move elements only among a few lanes, and so need no shared memory.
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/layout/Staging.h"

using namespace mlir;

namespace tile {
namespace {

/// Of 16 columns, lane t of four has the pairs t and 4 + t, and wants 2 t and 2 t + 1. Two rows
/// make a pair a word. In each of two shuffles, two lanes give their first word and two their
/// second.
Regs joinPairs(Emitter &e, ConvertOp op) {
  const Layout &layout = layoutOf(op.getType());
  Reg isOdd = e.CreateIsNotNull(e.CreateAnd(e.lane, 1));
  Reg half = e.CreateAnd(e.quotient(e.lane, 2), 1);
  Reg giver = e.add(e.CreateAnd(e.lane, ~3U), e.add(e.times(e.CreateAnd(e.lane, 1), 2), half));
  Regs results(layout.registers());
  for (const Coordinates &corner : layout.registerOffsets()) {
    if (corner[0] % 16 != 0 || corner[1] % 16 != 0)
      continue;
    Regs bytes;
    for (int64_t i = 0; i < 8; ++i)
      bytes.push_back(
          e.at(op.getSource(), {corner[0] + i / 2 % 2 * 8, corner[1] + i / 4 * 8 + i % 2}));
    Regs words = e.pack(bytes);
    Regs taken;
    for (int round : {0, 1})
      taken.push_back(e.shuffle("idx", e.choose(isOdd, words[1 - round], words[round]), DType::U32,
                                e.CreateXor(giver, round)));
    for (int row : {0, 1}) {
      int64_t step = row * 0x2222;
      Reg selector = e.choose(e.CreateIsNull(half), e.i32(0x5410 + step), e.i32(0x1054 + step));
      Reg word =
          e.purePtx("prmt.b32 $0, $1, $2, $3;", e.getInt32Ty(), {taken[0], taken[1], selector});
      for (auto [at, value] : llvm::zip(neighbours({corner[0] + 8 * row, corner[1]}, 1, 4),
                                        e.unpack(word, dtypeOf(op.getType()), 4)))
        results[layout.registerAt(at)] = value;
    }
  }
  return results;
}

Regs shareAmongLanes(Emitter &e, ConvertOp op, int64_t bits) {
  const Layout &from = layoutOf(op.getSource());
  const Layout &to = layoutOf(op.getType());
  Regs results(to.registers());
  for (int64_t giver = 0; giver < warpSize; ++giver) {
    if (giver & ~bits)
      continue;
    Reg lane = e.CreateOr(e.CreateAnd(e.lane, ~bits), giver);
    for (auto [offsets, value] : llvm::zip(from.registerOffsets(), e[op.getSource()])) {
      Coordinates at = offsets;
      for (int axis = 0; axis < from.rank(); ++axis)
        at[axis] += from.threadOffset(axis, giver, 0, 0);
      results[to.registerAt(at)] = e.shuffle("idx", value, dtypeOf(op.getType()), lane);
    }
  }
  return results;
}

/// Lane t of `lanes` gives its pair j to lane j, which makes it its pair t. That is a
/// transposition, which takes a round for each bit of t. The pairs of two rows travel together, to
/// fill a word.
Regs tradePairs(Emitter &e, ConvertOp op, int64_t lanes) {
  const Layout &from = layoutOf(op.getSource());
  const Layout &to = layoutOf(op.getType());
  Regs results(to.registers());
  for (const Coordinates &corner : from.registerOffsets()) {
    if (corner[0] % 16 != 0 || corner[1] % (8 * lanes) != 0)
      continue;
    auto elementsOf = [&](const Layout &layout, int64_t pair) {
      int64_t column = corner[1] + pair * (layout.contiguous(1) == 2 ? 8 : 2);
      SmallVector<Coordinates> elements = neighbours({corner[0], column}, 1, 2);
      elements.append(neighbours({corner[0] + 8, column}, 1, 2));
      return elements;
    };
    SmallVector<Regs> pairs;
    for (int64_t pair = 0; pair < lanes; ++pair)
      pairs.push_back(
          e.pack(llvm::map_to_vector(elementsOf(from, pair), [&](const Coordinates &at) {
            return e.at(op.getSource(), at);
          })));

    for (int64_t bit = 1; bit < lanes; bit *= 2) {
      Reg isHigh = e.CreateIsNotNull(e.CreateAnd(e.lane, bit));
      for (int64_t pair = 0; pair < lanes; ++pair) {
        if (pair & bit)
          continue;
        for (auto [low, high] : llvm::zip(pairs[pair], pairs[pair | bit])) {
          Reg taken = e.shuffle("bfly", e.choose(isHigh, low, high), DType::U32, e.i32(bit));
          low = e.choose(isHigh, taken, low);
          high = e.choose(isHigh, high, taken);
        }
      }
    }
    for (auto [pair, words] : llvm::enumerate(pairs))
      for (auto [at, value] : llvm::zip(elementsOf(to, pair), e.unpack(words, dtypeOf(op), 4)))
        results[to.registerAt(at)] = value;
  }
  return results;
}

} // namespace

Regs convertByShuffles(Emitter &e, ConvertOp op) {
  if (joinsPairsInQuads(op))
    return joinPairs(e, op);
  if (int64_t lanes = tradingLanes(op))
    return tradePairs(e, op, lanes);
  return shareAmongLanes(e, op, sharingLanes(op));
}

} // namespace tile
