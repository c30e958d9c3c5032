#include "tests/simulator/instructions/Fragments.h"

#include <algorithm>

namespace tile::sim {

bool canMultiply(Type d, Type a, Type b) {
  using enum Format;
  if (a.bits != b.bits || a.isFloat() != b.isFloat())
    return false;
  if (!a.isFloat())
    return a.bits == 8 && d.isSigned() && d.bits == 32;
  if (a.bits > 8 && (a.format != b.format || a.is(F32)))
    return false;
  return a.is(F64) ? d.is(F64) : d.is(F32) || (d.is(F16) && a.format <= F16);
}

template <Type::Kind kind, uint8_t bits, Format format = Format::F32>
static const float *valuesOf() {
  static const std::vector<float> values = [] {
    std::vector<float> list(size_t(1) << bits);
    for (size_t i = 0; i < list.size(); ++i)
      list[i] = kind == Type::Float ? decodeFloat(format, i) : int64_t(Type{kind, bits}.extend(i));
    return list;
  }();
  return values.data();
}

ElementReader::ElementReader(Type type) : type(type) {
  using enum Format;
  if (!type.isFloat())
    table = type.isSigned() ? valuesOf<Type::Signed, 8>() : valuesOf<Type::Unsigned, 8>();
  else if (type.bits == 8)
    table = type.is(E4M3) ? valuesOf<Type::Float, 8, E4M3>() : valuesOf<Type::Float, 8, E5M2>();
  else if (type.bits == 16)
    table = type.is(F16) ? valuesOf<Type::Float, 16, F16>() : valuesOf<Type::Float, 16, BF16>();
}

void readFragmentA(Warp &warp, std::span<const Reg> registers, const ElementReader &read,
                   unsigned k, float *a) {
  unsigned bits = read.type.bits, packed = 32 / bits;
  for (unsigned r = 0; r < registers.size(); ++r) {
    const uint64_t *lanes = warp[registers[r]];
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      float *to = a + (lane / 4 + r % 2 * 8) * k + (r / 2 * 4 + lane % 4) * packed;
      for (unsigned i = 0; i < packed; ++i)
        to[i] = read(lanes[lane] >> (i * bits));
    }
  }
}

void multiplyRows(const float *a, const float *b, unsigned n, unsigned k, float *product) {
  using Four = float __attribute__((vector_size(16), aligned(4)));
  // Four rows by eight columns of sums stay in registers.
  for (unsigned row = 0; row < 16; row += 4) {
    for (unsigned column = 0; column < n; column += 8) {
      Four sums[4][2] = {};
      for (unsigned index = 0; index < k; ++index) {
        const auto *right = reinterpret_cast<const Four *>(b + index * n + column);
        for (unsigned i = 0; i < 4; ++i) {
          sums[i][0] += a[(row + i) * k + index] * right[0];
          sums[i][1] += a[(row + i) * k + index] * right[1];
        }
      }
      for (unsigned i = 0; i < 4; ++i) {
        auto *to = reinterpret_cast<Four *>(product + (row + i) * n + column);
        to[0] = sums[i][0];
        to[1] = sums[i][1];
      }
    }
  }
}

void Accumulator::add(Warp &warp, const float *product, Mask keep) const {
  // `in` and `out` may name the same registers in another order.
  uint32_t results[128][warpSize];
  for (unsigned r = 0; r < in.size(); ++r) {
    const uint64_t *lanes = warp[in[r]];
    auto each = [&](auto sum) {
      for (unsigned lane = 0; lane < warpSize; ++lane)
        results[r][lane] = sum(keep & laneBit(lane) ? lanes[lane] : 0, lane);
    };
    if (type.is(Format::F32)) {
      each([&](uint64_t old, unsigned lane) {
        return bitsOf(asF32(old) + product[position(r, lane)]);
      });
    } else if (type.is(Format::F16)) {
      each([&](uint64_t old, unsigned lane) {
        const float *pair = product + position(2 * r, lane);
        return encodeFloat(type.format, decodeFloat(type.format, old) + pair[0]) |
               encodeFloat(type.format, decodeFloat(type.format, old >> 16) + pair[1]) << 16;
      });
    } else {
      // 32 products of bytes sum to less than 2^24, so the float is exact.
      each([&](uint64_t old, unsigned lane) {
        int64_t sum = int64_t(int32_t(old)) + int64_t(product[position(r, lane)]);
        return saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
      });
    }
  }
  for (unsigned r = 0; r < out.size(); ++r)
    std::copy_n(results[r], warpSize, warp[out[r]]);
}

void Accumulator::read(Warp &warp, float *matrix, Mask keep) const {
  unsigned packed = 32 / type.bits;
  for (unsigned element = 0; element < in.size() * packed; ++element) {
    const uint64_t *lanes = warp[in[element / packed]];
    for (unsigned lane = 0; lane < warpSize; ++lane)
      matrix[position(element, lane)] =
          keep & laneBit(lane) ? decodeFloat(type.format, lanes[lane] >> (element % packed * 16))
                               : 0;
  }
}

} // namespace tile::sim
