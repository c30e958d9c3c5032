// One instruction at a time, on the values where implementations go wrong.
#include "tests/simulator/Floats.h"
#include "tests/unit/simulator/Harness.h"

#include <cmath>
#include <random>

namespace tile::sim {
namespace {

class Arithmetic : public Simulator {
protected:
  /// Each case leaves its result in one of %r0, %rd0, %h0 and %p0.
  void check(std::initializer_list<std::pair<const char *, uint64_t>> cases) {
    launch.block = {1};
    for (auto [text, expected] : cases) {
      std::string code = text;
      auto uses = [&](const char *name) { return code.find(name) != std::string::npos; };
      const char *store = uses("%rd0")  ? "st.global.b64 [out], %rd0;"
                          : uses("%r0") ? "st.global.b32 [out], %r0;"
                          : uses("%h0") ? "st.global.b16 [out], %h0;"
                                        : "@%p0 st.global.b32 [out], 1;";
      output[0] = output[1] = 0;
      EXPECT_EQ(run(code + ";\n" + store), "");
      EXPECT_EQ(concat(Hex{output[0] | uint64_t(output[1]) << 32}), concat(Hex{expected})) << code;
    }
  }
};

TEST_F(Arithmetic, Integers) {
  check({{"add.s32 %r0, 0x7FFFFFFF, 1", 0x80000000},
         {"add.sat.s32 %r0, 0x7FFFFFFF, 1", 0x7FFFFFFF},
         {"sub.s16 %h0, 1, 2", 0xFFFF},
         {"mul.hi.s32 %r0, -2, 3", 0xFFFFFFFF},
         {"mul.hi.u32 %r0, -2, 3", 2},
         {"mul.hi.u64 %rd0, -1, -1", 0xFFFFFFFFFFFFFFFE},
         {"mul.wide.s32 %rd0, -2, 3", uint64_t(-6)},
         {"mad.wide.u16 %r0, 0xFFFF, 2, 1", 0x1FFFF},
         {"mul24.lo.s32 %r0, 0xFFFFFF, 2", 0xFFFFFFFE},
         {"div.s32 %r0, -7, 2", uint32_t(-3)},
         {"rem.s32 %r0, -7, 2", uint32_t(-1)},
         {"div.s64 %rd0, 0x8000000000000000, -1", 0x8000000000000000},
         {"min.u32 %r0, -1, 1", 1},
         {"min.s32 %r0, -1, 1", 0xFFFFFFFF},
         {"mov.b32 %r1, 0x0001FFFF; mov.b32 %r2, 2; max.s16x2 %r0, %r1, %r2", 0x00010002},
         {"abs.s16 %h0, -5", 5},
         {"dp4a.s32.u32 %r0, 0x0102FF00, 0xFF010203, 1", 256}});
}

TEST_F(Arithmetic, Carries) {
  check({{"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6},
         {"sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 0", 4},
         {"add.cc.u64 %rd1, -1, 1; addc.cc.u64 %rd1, -1, 0; addc.u64 %rd0, 0, 0", 1},
         {"mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xFFFFFFFF}});
}

TEST_F(Arithmetic, Bits) {
  check({{"shl.b32 %r0, 1, 32", 0},
         {"shr.s32 %r0, -8, 100", 0xFFFFFFFF},
         {"shr.u16 %h0, -1, 4", 0x0FFF},
         {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3},
         {"shf.r.clamp.b32 %r0, 1, 2, 40", 2},
         {"bfe.s32 %r0, 0xF0, 4, 4", 0xFFFFFFFF},
         {"bfe.u32 %r0, 0xF0000000, 28, 8", 0xF},
         {"bfi.b32 %r0, 0x1A, 0xFFFF, 4, 4", 0xFFAF},
         {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741", 0xFF774411},
         {"prmt.b32.f4e %r0, 0x33221100, 0x77665544, 1", 0x44332211},
         {"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x6A", 0x6A},
         {"popc.b64 %r0, -1", 64},
         {"clz.b32 %r0, 0", 32},
         {"brev.b32 %r0, 3", 0xC0000000},
         {"bfind.s32 %r0, -2", 0},
         {"bmsk.clamp.b32 %r0, 4, 8", 0xFF0},
         {"szext.wrap.s32 %r0, 0x80, 8", 0xFFFFFF80},
         {"mov.b16 %h1, 1; mov.b16 %h2, -2; mov.b32 %r0, {%h1, %h2}", 0xFFFE0001},
         {"mov.b64 %rd1, 0x500000007; mov.b64 {_, %r0}, %rd1", 5}});
}

TEST_F(Arithmetic, Comparisons) {
  check({{"setp.lt.s32 %p0, -1, 0", 1},
         {"setp.lo.u32 %p0, -1, 0", 0},
         {"setp.ne.f32 %p0, 0f7FC00000, 0f00000000", 0},
         {"setp.neu.f32 %p0, 0f7FC00000, 0f00000000", 1},
         {"setp.eq.ftz.f32 %p0, 0f00000001, 0f80000000", 1},
         {"setp.gt.and.s32 %p1|%p0, 0, 1, first", 1},
         {"setp.eq.or.s32 %p0, 0, 1, !first", 0},
         {"mov.b32 %r1, 0x3C000000; mov.b32 %r2, 0; setp.gt.f16x2 %p1|%p0, %r1, %r2", 1},
         {"set.lt.f32.s32 %r0, 1, 2", 0x3F800000},
         {"testp.subnormal.f32 %p0, 0f00000001", 1},
         {"not.pred %p1, first; selp.b32 %r0, 1, 2, %p1", 2}});
}

TEST_F(Arithmetic, Floats) {
  check({{"add.rn.f32 %r0, 0f3F800000, 0f33800000", 0x3F800000},
         {"add.rp.f32 %r0, 0f3F800000, 0f00000001", 0x3F800001},
         {"sub.rz.f32 %r0, 0f3F800000, 0f00000001", 0x3F7FFFFF},
         {"div.rm.f64 %rd0, 1.0, 10.0", 0x3FB9999999999999},
         {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000},
         {"mul.f32 %r0, 0f00800000, 0.5", 0x00400000},
         {"mul.ftz.f32 %r0, 0f80800000, 0.5", 0x80000000},
         {"add.sat.f32 %r0, 0f7FC00000, 1.0", 0},
         {"mul.f32 %r0, 0f7F800000, 0.0", 0x7FFFFFFF},
         {"max.f32 %r0, 0f7FC00000, -1.0", 0xBF800000},
         {"max.NaN.f32 %r0, 0f7FC00000, -1.0", 0x7FFFFFFF},
         {"min.f32 %r0, 0.0, 0f80000000", 0x80000000},
         {"copysign.f32 %r0, -1.0, 2.0", 0xC0000000},
         {"ex2.approx.ftz.f32 %r0, -127.0", 0},
         {"ex2.approx.f32 %r0, 0fFF800000", 0},
         {"lg2.approx.f32 %r0, 8.0", 0x40400000},
         {"rsqrt.approx.f32 %r0, 4.0", 0x3F000000},
         {"sqrt.rp.f32 %r0, 2.0", 0x3FB504F4},
         {"div.approx.f32 %r0, 0f7F000000, 0f7F000000", 0},
         {"div.full.f32 %r0, 0f7F000000, 0f7F000000", 0x3F800000}});
}

TEST_F(Arithmetic, NarrowFloats) {
  check({{"mov.b32 %r1, 0x7BFF3C00; add.rn.f16x2 %r0, %r1, %r1", 0x7C004000},
         {"mov.b16 %h1, 0xBF80; neg.bf16 %h2, %h1; fma.rn.relu.bf16 %h0, %h1, %h2, %h1", 0},
         // The product is a tie that only the tiny addend breaks.
         {"mov.b16 %h1, 0x3FC0; mov.b16 %h2, 0x3F81; mov.b16 %h3, 0x8080;"
          "fma.rn.bf16 %h0, %h1, %h2, %h3",
          0x3FC1}});
  target = "sm_100";
  check({{"mov.b16 %h1, 0x3C00; mov.f32 %r1, 2.0; add.rn.f32.f16 %r0, %h1, %r1", 0x40400000},
         {"mov.b64 %rd1, 0x3F80000040000000; mul.rn.f32x2 %rd0, %rd1, %rd1", 0x3F80000040800000}});
}

TEST_F(Arithmetic, Conversions) {
  check({{"cvt.s32.s8 %r0, 0x180", 0xFFFFFF80},
         {"cvt.sat.u8.s32 %r0, -5", 0},
         {"cvt.rni.s32.f32 %r0, 2.5", 2},
         {"cvt.rmi.s32.f32 %r0, -0.5", 0xFFFFFFFF},
         {"cvt.rzi.s32.f32 %r0, 3.0e9", 0x7FFFFFFF},
         {"cvt.rzi.u32.f32 %r0, 0f7FC00000", 0},
         {"cvt.rzi.s64.f32 %rd0, 0f7FC00000", 0x8000000000000000},
         {"cvt.rpi.f32.f32 %r0, 1.25", 0x40000000},
         {"cvt.rn.f32.u64 %r0, 0x8000008000000001", 0x5F000001},
         {"cvt.rz.f64.s64 %rd0, 0x7FFFFFFFFFFFFFFF", 0x43DFFFFFFFFFFFFF},
         {"cvt.rn.f16.f32 %h0, 65520.0", 0x7C00},
         {"cvt.rn.satfinite.f16.f32 %h0, 65520.0", 0x7BFF},
         {"cvt.rn.relu.bf16x2.f32 %r0, 1.0, -1.0", 0x3F800000},
         {"cvt.rna.tf32.f32 %r0, 0f3F801000", 0x3F802000},
         {"cvt.rn.tf32.f32 %r0, 0f3F801000", 0x3F800000},
         {"cvt.rn.satfinite.e4m3x2.f32 %h0, 2.125, 0f40080001", 0x4041},
         {"cvt.rn.satfinite.e4m3x2.f32 %h0, 2.375, 1000.0", 0x427E},
         {"cvt.rn.satfinite.e5m2x2.f32 %h0, 0fFF800000, 0f7FC00000", 0xFB7F},
         {"mov.b16 %h1, 0x7E01; cvt.rn.f16x2.e4m3x2 %r0, %h1", 0x5F001800}});
}

TEST(Floats, EveryNarrowValueSurvivesARoundTrip) {
  using enum Format;
  for (auto [format, bits] : {std::pair(E4M3, 8), {E5M2, 8}, {F16, 16}, {BF16, 16}}) {
    for (uint64_t code = 0; code >> bits == 0; ++code) {
      double value = decodeFloat(format, code);
      ASSERT_EQ(encodeFloat(format, value), std::isnan(value) ? (1 << (bits - 1)) - 1 : code);
    }
  }
}

TEST(Floats, RoundingToF32MatchesTheHost) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 100000; ++i) {
    // Few significant bits make ties common.
    double value = std::ldexp(double(int64_t(random()) >> 37), int(random() % 320) - 190);
    ASSERT_EQ(encodeFloat(Format::F32, value), bitsOf(float(value))) << value;
  }
}

} // namespace
} // namespace tile::sim
