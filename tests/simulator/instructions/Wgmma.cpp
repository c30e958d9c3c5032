// wgmma. The four warps meet at the instruction, and the last to come multiplies for all of them.
#include "tests/simulator/TensorMap.h"
#include "tests/simulator/instructions/Fragments.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace tile::sim {
namespace {

/// An operand in shared memory is made of 8 x 16-byte core matrices. With swizzling, a row of the
/// tile is as wide as the swizzle, and so holds 2, 4 or 8 of them side by side.
struct Descriptor {
  uint32_t start, leadingOffset, strideOffset, baseOffset, swizzleBytes;

  explicit Descriptor(uint64_t bits)
      : start((bits & 0x3FFF) << 4), leadingOffset((bits >> 16 & 0x3FFF) << 4),
        strideOffset((bits >> 32 & 0x3FFF) << 4), baseOffset(bits >> 49 & 7),
        swizzleBytes(bits >> 62 ? 256 >> (bits >> 62) : 0) {}

  /// K-major: the `chunk`th 16 bytes along K of row (or column) `mn`.
  uint32_t alongK(unsigned mn, unsigned chunk) const {
    uint32_t row = start + mn / 8 * strideOffset;
    if (!swizzleBytes)
      return row + mn % 8 * 16 + chunk * leadingOffset;
    return swizzle(row + mn % 8 * swizzleBytes + chunk * 16, swizzleBytes);
  }

  /// MN-major: the `chunk`th 16 bytes along M or N at index `k`. Without swizzling, the two
  /// offsets trade roles.
  uint32_t alongMn(unsigned k, unsigned chunk) const {
    if (!swizzleBytes)
      return start + k % 8 * 16 + k / 8 * leadingOffset + chunk * strideOffset;
    unsigned perRow = swizzleBytes / 16;
    return swizzle(start + k % 8 * swizzleBytes + k / 8 * strideOffset + chunk % perRow * 16 +
                       chunk / perRow * leadingOffset,
                   swizzleBytes);
  }
};

/// Hopper sums fp8 products coarsely: all terms, the accumulator among them, are cut to 13 bits
/// below the leading bit of the largest, and so is the sum. `c` is updated in place.
void accumulateFp8(const float *a, const float *b, unsigned n, float *c) {
  constexpr unsigned k = 32, keptBits = 13;
  for (unsigned row = 0; row < 16; ++row, a += k) {
    for (unsigned column = 0; column < n; column += 8) {
      float *sums = c + row * n + column;
      float terms[k + 1][8], largest[8] = {}, exact[8] = {}, scale[8];
      for (unsigned i = 0; i <= k; ++i) {
        for (unsigned j = 0; j < 8; ++j) {
          terms[i][j] = i < k ? a[i] * b[i * n + column + j] : sums[j];
          largest[j] = std::max(largest[j], std::fabs(terms[i][j]));
          exact[j] += terms[i][j];
        }
      }
      for (unsigned j = 0; j < 8; ++j) {
        bool ordinary = std::isfinite(exact[j]) && largest[j] > 0x1p-100f;
        scale[j] = ordinary ? (1 << keptBits) / asF32(bitsOf(largest[j]) & 0x7F800000) : 0;
      }
      int32_t units[8] = {};
      for (unsigned i = 0; i <= k; ++i)
        for (unsigned j = 0; j < 8; ++j)
          units[j] += int32_t(scale[j] ? terms[i][j] * scale[j] : 0);
      for (unsigned j = 0; j < 8; ++j)
        sums[j] = scale[j] ? asF32(bitsOf(units[j] / scale[j]) & ~0u << (23 - keptBits)) : exact[j];
    }
  }
}

struct Wgmma {
  struct Input {
    ElementReader read;
    Reg descriptor = 0;
    bool transposed = false;
  };

  unsigned n, k;
  Accumulator accumulator;
  Input a, b;
  /// Empty when A comes from shared memory.
  std::vector<Reg> fragmentA;
  Predicate keepsAccumulator;
  bool negates = false;

  void operator()(Warp &warp, Mask) const;

private:
  void execute(Warp &last, const std::array<Warp *, 4> &warps, const Stamp &stamp) const;
  void claimRegisters(Warp &warp, uint32_t number, uint32_t pc) const;
  void load(Warp &last, const std::array<Warp *, 4> &warps, const Input &input, unsigned extent,
            const Access &access, const Clock &clock, float *to, unsigned mnStride,
            unsigned kStride) const;
};

void Wgmma::load(Warp &last, const std::array<Warp *, 4> &warps, const Input &input,
                 unsigned extent, const Access &access, const Clock &clock, float *to,
                 unsigned mnStride, unsigned kStride) const {
  uint64_t bits = last.uniform(input.descriptor, allLanes, 64, "the descriptor");
  for (Warp *warp : warps)
    if (warp->uniform(input.descriptor, allLanes, 64, "the descriptor") != bits)
      last.fault(0, "the descriptor differs between the warps of the warpgroup");
  Descriptor descriptor(bits);
  if (descriptor.baseOffset)
    last.fault(0, "the simulator does not model a descriptor's base offset");
  unsigned size = input.read.type.bytes(), perChunk = 16 / size;
  unsigned lines = input.transposed ? k : extent;
  unsigned chunks = (input.transposed ? extent : k) / perChunk;
  unsigned lineStride = input.transposed ? kStride : mnStride;
  unsigned stride = input.transposed ? mnStride : kStride;
  for (unsigned line = 0; line < lines; ++line) {
    for (unsigned chunk = 0; chunk < chunks; ++chunk) {
      uint32_t address =
          input.transposed ? descriptor.alongMn(line, chunk) : descriptor.alongK(line, chunk);
      Location location =
          locate(last, 0, Space::Shared, last.block.rank << sharedOffsetBits | address, 16, 16);
      track(last, location, 16, access, nullptr, &clock);
      // Four bytes are read for any element, and the reader masks the excess.
      uint8_t bytes[20] = {};
      std::memcpy(bytes, location.data, 16);
      for (unsigned i = 0; i < perChunk; ++i) {
        uint32_t element;
        std::memcpy(&element, bytes + i * size, 4);
        to[line * lineStride + (chunk * perChunk + i) * stride] = input.read(element);
      }
    }
  }
}

void Wgmma::claimRegisters(Warp &warp, uint32_t number, uint32_t pc) const {
  WgmmaState &state = warp.wgmma;
  state.uses.resize(warp.cluster.kernel.program->registerCount);
  for (bool accumulates : {false, true}) {
    for (Reg reg : accumulates ? accumulator.out : fragmentA) {
      WgmmaState::Use &use = state.uses[reg];
      if (use.number > state.complete && use.accumulates != accumulates)
        warp.faultAt(0, pc,
                     "use before wait: a register is both an accumulator and an A operand of "
                     "unfinished wgmmas");
      use = {number, pc, accumulates};
    }
  }
  state.issued = number;
}

void Wgmma::execute(Warp &last, const std::array<Warp *, 4> &warps, const Stamp &stamp) const {
  // Any warp may read any part of an operand, so every thread must come after its writes.
  Clock clock = warps[0]->clocks.common();
  for (Warp *warp : std::span(warps).subspan(1))
    clock.meet(warp->clocks.common());
  Access access = threadAccess(last, 0, false);
  access.agent = Agent::Wgmma;
  access.stamp = stamp;

  float matrixA[64 * 32], matrixB[32 * 256], product[16 * 256];
  if (fragmentA.empty())
    load(last, warps, a, 64, access, clock, matrixA, k, 1);
  load(last, warps, b, n, access, clock, matrixB, 1, n);
  for (unsigned i = 0; i < 4; ++i) {
    Warp &warp = *warps[i];
    float *rows = matrixA + i * 16 * k;
    claimRegisters(warp, stamp.time, last.pc);
    readFragmentA(warp, fragmentA, a.read, k, rows);
    for (unsigned j = 0; negates && j < 16 * k; ++j)
      rows[j] = -rows[j];
    Mask keep = warp.test(keepsAccumulator, allLanes);
    if (a.read.type.isFloat() && a.read.type.bits == 8) {
      accumulator.read(warp, product, std::exchange(keep, 0));
      accumulateFp8(rows, matrixB, n, product);
    } else {
      multiplyRows(rows, matrixB, n, k, product);
    }
    accumulator.add(warp, product, keep);
  }
  last.cluster.extraCycles += n / 2;
}

void Wgmma::operator()(Warp &warp, Mask mask) const {
  Block &block = warp.block;
  unsigned first = warp.index / 4 * 4;
  Warpgroup &group = block.warpgroups[warp.index / 4];
  if (first + 4 > block.warps.size())
    warp.fault(0, "the warp is not part of a whole warpgroup");
  if (!warp.wgmma.fenced)
    warp.fault(0, "no wgmma.fence precedes the warp's first wgmma");
  if (group.arrived && group.pc != warp.pc)
    warp.fault(0, "divergence: another warp of the warpgroup is at the wgmma of PTX line ",
               warp.cluster.kernel.program->origins[group.pc].line);
  group.pc = warp.pc;
  ++warp.cluster.progress;
  if (++group.arrived < 4) {
    warp.waitNote = [] { return "the rest of its warpgroup has not reached the wgmma"; };
    return warp.sleep(mask);
  }
  group.arrived = 0;
  if (!group.entry)
    group.entry = warp.cluster.newEntry();
  ++group.entry->time;
  std::array<Warp *, 4> warps;
  for (unsigned i = 0; i < 4; ++i) {
    warps[i] = &block.warps[first + i];
    warps[i]->wake(allLanes);
  }
  execute(warp, warps, *group.entry);
}

bool isNegative(Decoder &decoder, size_t index) {
  auto scale = int64_t(decoder.immediate(index));
  if (scale != 1 && scale != -1)
    decoder.reject("a scale is 1 or -1");
  return scale < 0;
}

Action multiply(Decoder &decoder) {
  auto [m, n, k] = decoder.takeShape();
  Type result = decoder.takeType(), left = decoder.takeType(), right = decoder.takeType();
  bool knownWidth = n >= 8 && n <= 256 && n % (left.isFloat() || n <= 32 ? 8 : 16) == 0;
  if (m != 64 || !knownWidth || k * left.bits != 256 || left.bits > 32 ||
      !canMultiply(result, left, right))
    decoder.reject("there is no such shape for these types");
  std::vector<Reg> sums = decoder.destinations(0, Accumulator::registerCount(result, 16, n));
  Wgmma wgmma = {n,
                 k,
                 {result, n, sums, sums, decoder.take("satfinite")},
                 {ElementReader(left)},
                 {ElementReader(right)}};
  bool inRegisters = decoder.operand(1).kind == Operand::List;
  if (inRegisters)
    wgmma.fragmentA = decoder.sources(1, 4);
  else
    wgmma.a.descriptor = decoder.source(1);
  wgmma.b.descriptor = decoder.source(2);
  wgmma.keepsAccumulator = decoder.predicate(3);
  size_t next = 4;
  if (left.isFloat()) {
    wgmma.negates = isNegative(decoder, 4) != isNegative(decoder, 5);
    next = 6;
  }
  // Only 16-bit operands in shared memory can be MN-major.
  if (left.bits == 16 && !inRegisters)
    wgmma.a.transposed = decoder.immediate(next++);
  if (left.bits == 16)
    wgmma.b.transposed = decoder.immediate(next++);
  if (next != decoder.operandCount())
    decoder.reject("wrong number of operands");
  decoder.instruction.inFlightUse = InFlightUse::Wgmma;
  return wgmma;
}

void waitForGroups(Warp &warp, size_t pending) {
  WgmmaState &state = warp.wgmma;
  if (state.groupEnds.size() <= pending)
    return;
  state.groupEnds.erase(state.groupEnds.begin(), state.groupEnds.end() - pending - 1);
  if (state.groupEnds.front() <= state.complete)
    return;
  state.complete = state.groupEnds.front();
  Stamp stamp = *warp.block.warpgroups[warp.index / 4].entry;
  stamp.time = state.complete;
  warp.clocks.acquire(allLanes, stamp);
}

} // namespace

Action decodeWgmma(Decoder &decoder) {
  if (!decoder.is("wgmma"))
    return nullptr;
  decoder.requireHopper();
  decoder.expect("sync");
  decoder.expect("aligned");
  decoder.instruction.convergence = Convergence::FullWarp;
  if (decoder.take("fence"))
    return [](Warp &warp, Mask) { warp.wgmma.fenced = true; };
  if (decoder.take("commit_group"))
    return [](Warp &warp, Mask) { warp.wgmma.groupEnds.push_back(warp.wgmma.issued); };
  if (decoder.take("wait_group"))
    return [pending = decoder.immediate(0)](Warp &warp, Mask) { waitForGroups(warp, pending); };
  decoder.expect("mma_async");
  return multiply(decoder);
}

} // namespace tile::sim
