// ldmatrix, stmatrix, mma and wgmma. The layouts are written out here a second time, in the PTX
// ISA's terms rather than the simulator's.
#include "tests/simulator/Floats.h"
#include "tests/unit/simulator/Harness.h"

#include <cstring>

namespace tile::sim {
namespace {

struct Element {
  const char *name;
  unsigned bytes;
  /// Empty for integers.
  std::optional<Format> format;

  void write(void *to, int value) const {
    uint64_t bits = format ? encodeFloat(*format, value) : value;
    std::memcpy(to, &bits, bytes);
  }
};

constexpr Element f16 = {"f16", 2, Format::F16}, bf16 = {"bf16", 2, Format::BF16},
                  tf32 = {"tf32", 4, Format::TF32}, e4m3 = {"e4m3", 1, Format::E4M3},
                  e5m2 = {"e5m2", 1, Format::E5M2}, s8 = {"s8", 1};

/// Small enough for every type, and with no symmetry that would hide a wrong index.
int valueA(unsigned row, unsigned k) { return int((row * 37 + k * 11 + row * k) % 13) - 6; }
int valueB(unsigned k, unsigned column) { return int((column * 29 + k * k) % 11) - 5; }

int product(unsigned row, unsigned column, unsigned depth) {
  int sum = 0;
  for (unsigned k = 0; k < depth; ++k)
    sum += valueA(row, k) * valueB(k, column);
  return sum;
}

std::string registers(unsigned first, unsigned count) {
  std::string list;
  for (unsigned i = 0; i < count; ++i)
    list += concat(i ? ", " : "{", "%r", first + i);
  return list + "}";
}

class Matrices : public Simulator {
protected:
  /// Registers are staged in `input` and `output` at a pitch of 128 threads.
  static std::string loadRegisters(unsigned first, unsigned count) {
    std::string code;
    for (unsigned r = first; r < first + count; ++r)
      code += concat("ld.global.u32 %r", r, ", [myIn+", r * 512, "];\n");
    return code;
  }
  static std::string storeRegisters(unsigned count) {
    std::string code;
    for (unsigned r = 0; r < count; ++r)
      code += concat("st.global.u32 [myOut+", r * 512, "], %r", r, ";\n");
    return code;
  }
  uint8_t *staged(unsigned reg, unsigned thread) {
    return as<uint8_t>(input) + reg * 512 + thread * 4;
  }

  void stageA(Element type, unsigned firstRegister) {
    unsigned packed = 4 / type.bytes, depth = 8 * packed;
    for (unsigned row = 0; row < launch.block.x / 2; ++row) {
      for (unsigned k = 0; k < depth; ++k) {
        unsigned reg = (row % 16 >= 8) + 2 * (k >= depth / 2);
        unsigned thread = row / 16 * 32 + row % 8 * 4 + k % (depth / 2) / packed;
        type.write(staged(firstRegister + reg, thread) + k % packed * type.bytes, valueA(row, k));
      }
    }
  }

  void expectProduct(Element type, unsigned columns, int factor = 1) {
    for (unsigned row = 0; row < launch.block.x / 2; ++row) {
      for (unsigned column = 0; column < columns; ++column) {
        unsigned reg = column / 8 * 4 + (row % 16 >= 8) * 2 + column % 2;
        uint32_t bits = output[reg * 128 + row / 16 * 32 + row % 8 * 4 + column % 8 / 2];
        ASSERT_EQ(type.format ? asF32(bits) : int32_t(bits),
                  factor * product(row, column, 32 / type.bytes))
            << type.name << " at " << row << ", " << column;
      }
    }
  }
};

TEST_F(Matrices, LoadAndStoreRowsAndColumns) {
  for (unsigned i = 0; i < 256; ++i)
    as<uint16_t>(input)[i] = i;
  std::string fill = R"(
    mad.wide.u32 %rd0, tid, 16, in;  mad.lo.u32 %r9, tid, 16, sh;
    cp.async.cg.shared.global [%r9], [%rd0], 16;  cp.async.wait_all;)";
  std::string load = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0, %r1, %r2, %r3}, [%r9];";
  ASSERT_EQ(run(fill + load + storeRegisters(4)), "");
  EXPECT_EQ(output[3 * 128 + 5], (192 + 10) | (192 + 11) << 16);
  ASSERT_EQ(run(fill + "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r0, %r1}, [%r9];" +
                storeRegisters(2)),
            "");
  EXPECT_EQ(output[128 + 6], (64 + 33) | (64 + 41) << 16);
  ASSERT_EQ(run(fill + load +
                "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r9], {%r1}; bar.warp.sync -1;"
                "ld.shared.u32 %r0, [mySh]; movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r1;" +
                storeRegisters(2)),
            "");
  EXPECT_EQ(output[6], (64 + 33) | (64 + 41) << 16);
  EXPECT_EQ(output[128 + 6], output[6]);
}

TEST_F(Matrices, MmaMultipliesEveryType) {
  for (Element type : {f16, bf16, tf32, e4m3, e5m2, s8}) {
    unsigned packed = 4 / type.bytes, depth = 8 * packed;
    stageA(type, 4);
    for (unsigned k = 0; k < depth; ++k)
      for (unsigned column = 0; column < 8; ++column)
        type.write(staged(8 + (k >= depth / 2), column * 4 + k % (depth / 2) / packed) +
                       k % packed * type.bytes,
                   valueB(k, column));
    const char *sum = type.format ? "f32" : "s32";
    std::string mma =
        concat("mma.sync.aligned.m16n8k", depth, ".row.col.", sum, ".", type.name, ".", type.name,
               ".", sum, registers(0, 4), ",", registers(4, 4), ",", registers(8, 2), ",");
    ASSERT_EQ(run(loadRegisters(4, 6) + "mov.b32 %r10, 0;" + mma + "{%r10, %r10, %r10, %r10};" +
                  mma + registers(0, 4) + ";" + storeRegisters(4)),
              "");
    expectProduct(type, 8, 2);
  }
}

TEST_F(Matrices, MmaMultipliesF64) {
  for (unsigned lane = 0; lane < 32; ++lane) {
    as<double>(input)[2 * lane] = valueA(lane / 4, lane % 4);
    as<double>(input)[2 * lane + 1] = valueB(lane % 4, lane / 4);
  }
  ASSERT_EQ(run(R"(
    mad.wide.u32 %rd0, tid, 16, in;  ld.global.v2.f64 {%rd1, %rd2}, [%rd0];  mov.f64 %rd3, 0.5;
    mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%rd4, %rd5}, {%rd1}, {%rd2}, {%rd3, %rd3};
    mad.wide.u32 %rd0, tid, 16, out;  st.global.v2.f64 [%rd0], {%rd4, %rd5};)"),
            "");
  for (unsigned i = 0; i < 64; ++i)
    ASSERT_EQ(as<double>(output)[i], product(i / 8, i % 8, 4) + 0.5);
}

/// A is in the first 16 KB of shared memory and B in the next, both copied from `input`.
class Wgmma : public Matrices {
protected:
  static constexpr unsigned columns = 96, image = 32768, sums = columns / 2;

  Wgmma() { launch.block = {128}; }

  /// Lays an operand out in 8-row atoms of `width` bytes, and returns its descriptor.
  uint64_t stage(Element type, bool isB, unsigned width, bool mnMajor) {
    // The stride between atoms along M or N, and along K.
    unsigned mnStride = 1024, kStride = mnMajor || width == 16 ? 8 * width : 0;
    if (mnMajor)
      mnStride = 16 * width;
    for (unsigned mn = 0; mn < (isB ? columns : 64); ++mn) {
      for (unsigned k = 0; k < 32 / type.bytes; ++k) {
        unsigned row = mnMajor ? k : mn, byte = (mnMajor ? mn : k) * type.bytes;
        unsigned atom = row / 8 * (mnMajor ? kStride : mnStride) +
                        byte / width * (mnMajor ? mnStride : kStride);
        unsigned offset = row % 8 * width + byte % width;
        offset ^= offset / 128 % (width / 16) * 16;
        type.write(as<uint8_t>(input) + image + isB * 16384 + atom + offset,
                   isB ? valueB(k, mn) : valueA(mn, k));
      }
    }
    bool leadsAlongMn = mnMajor && width > 16;
    uint64_t leading = leadsAlongMn ? mnStride : kStride,
             stride = leadsAlongMn ? kStride : mnStride;
    uint64_t mode = width == 128 ? 1 : width == 64 ? 2 : width == 32 ? 3 : 0;
    return (1024 + isB * 16384) / 16 | leading / 16 << 16 | stride / 16 << 32 | mode << 62;
  }

  /// Sets up shared memory and the descriptors %rd1 and %rd2.
  std::string prepare(Element type, unsigned width = 128, bool mnMajor = false) {
    return concat("mov.b64 %rd1, ", Hex{stage(type, false, width, mnMajor)}, "; mov.b64 %rd2, ",
                  Hex{stage(type, true, width, mnMajor)}, R"(;
      mov.u32 %r60, mySh;  mov.u64 %rd0, myIn;  add.u32 %r62, sh, 32768;
      copy: ld.global.u32 %r61, [%rd0+32768];  st.shared.u32 [%r60], %r61;
      add.u32 %r60, %r60, 512;  add.u64 %rd0, %rd0, 512;
      setp.lt.u32 %p0, %r60, %r62;  @%p0 bra copy;
      fence.proxy.async;  bar.sync 0;  wgmma.fence.sync.aligned;
    )");
  }

  static std::string multiply(Element type, const std::string &a, const std::string &rest) {
    return concat("wgmma.mma_async.sync.aligned.m64n", columns, "k", 32 / type.bytes,
                  type.format ? ".f32." : ".s32.", type.name, ".", type.name, registers(0, sums),
                  ", ", a, ", %rd2, ", rest, "; wgmma.commit_group.sync.aligned;\n");
  }

  const std::string plain = multiply(f16, "%rd1", "0, 1, 1, 0, 0");
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
};

TEST_F(Wgmma, ReadsBothMajorsInEverySwizzle) {
  for (unsigned width : {16, 32, 64, 128}) {
    for (bool mnMajor : {false, true}) {
      SCOPED_TRACE(concat("width ", width, mnMajor ? ", MN-major" : ", K-major"));
      ASSERT_EQ(run(prepare(bf16, width, mnMajor) +
                    multiply(bf16, "%rd1", concat("0, 1, 1, ", mnMajor, ", ", mnMajor)) + wait +
                    storeRegisters(sums)),
                "");
      expectProduct(bf16, columns);
    }
  }
}

TEST_F(Wgmma, AccumulatesEveryTypeFromMemoryAndRegisters) {
  for (Element type : {f16, tf32, e4m3, e5m2, s8}) {
    stageA(type, 48);
    std::string scales = type.format ? ", 1, 1" : "", major = type.bytes == 2 ? ", 0" : "";
    ASSERT_EQ(run(loadRegisters(48, 4) + "setp.ne.u32 %p1, tid, tid;" + prepare(type) +
                  multiply(type, "%rd1", "%p1" + scales + major + major) +
                  multiply(type, registers(48, 4), "1" + scales + major) + wait +
                  storeRegisters(sums)),
              "");
    expectProduct(type, columns, 2);
  }
}

TEST_F(Wgmma, CanNegate) {
  ASSERT_EQ(
      run(prepare(f16) + multiply(f16, "%rd1", "0, 1, -1, 0, 0") + wait + storeRegisters(sums)),
      "");
  expectProduct(f16, columns, -1);
}

TEST_F(Wgmma, LosesSmallFp8ProductsBesideALargeSum) {
  std::string body = "mov.f32 %r0, 1048576.0;" + prepare(e4m3) + multiply(e4m3, "%rd1", "1, 1, 1");
  ASSERT_EQ(run(body + wait + storeRegisters(1)), "");
  ASSERT_NE(product(0, 0, 32), 0);
  EXPECT_EQ(asF32(output[0]), 1048576);
}

TEST_F(Wgmma, RegistersAreBusyUntilTheWait) {
  const char *busy = "touches an accumulator";
  EXPECT_TRUE(needs(prepare(f16) + plain + wait + "add.f32 %r55, %r3, %r3;", wait, busy));
  EXPECT_TRUE(
      faults(prepare(f16) + plain + "wgmma.wait_group.sync.aligned 1; neg.f32 %r0, %r55;", busy));
  EXPECT_TRUE(needs(prepare(f16) + multiply(f16, registers(48, 4), "0, 1, 1, 0") + wait +
                        "not.b32 %r49, tid;",
                    wait, "touches an A register"));
}

TEST_F(Wgmma, AMoveCarriesThePendingValue) {
  EXPECT_TRUE(
      needs(prepare(f16) + plain + "mov.b32 %r55, %r0;" + wait + "st.global.u32 [myOut], %r55;",
            wait, "touches an accumulator"));
  EXPECT_EQ(asF32(output[0]), product(0, 0, 16));
}

TEST_F(Wgmma, OperandsAreReadUntilTheWait) {
  EXPECT_TRUE(needs(prepare(f16) + plain + wait + "bar.sync 0; st.shared.u32 [mySh+16384], 1;",
                    wait, "no wgmma.wait_group"));
}

TEST_F(Wgmma, NeedsItsFencesAndBarrier) {
  std::string body = prepare(f16) + plain + wait;
  EXPECT_TRUE(needs(body, "fence.proxy.async;", "missing fence.proxy.async"));
  EXPECT_TRUE(needs(body, "bar.sync 0;", "race"));
  EXPECT_TRUE(needs(body, "wgmma.fence.sync.aligned;", "no wgmma.fence"));
}

TEST_F(Wgmma, NeedsTheWholeWarpgroupToAgree) {
  std::string secondHalf = prepare(f16) + "setp.ge.u32 %p1, tid, 64;";
  EXPECT_TRUE(faults(secondHalf + "@%p1 ret;" + plain, "has not reached the wgmma"));
  EXPECT_TRUE(faults(secondHalf + "@%p1 add.u64 %rd2, %rd2, 2;" + plain, "descriptor differs"));
  EXPECT_TRUE(faults(secondHalf + "@%p1 bra other;" + plain + "ret; other:" + plain, "divergence"));
}

} // namespace
} // namespace tile::sim
