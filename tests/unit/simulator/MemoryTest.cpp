// Loads, stores and atomics, their bounds, and races between threads.
#include "tests/unit/simulator/Harness.h"

namespace tile::sim {
namespace {

using Memory = Simulator;
using Races = Simulator;

TEST_F(Memory, MovesVectorsAndExtendsNarrowLoads) {
  launch.block = {1};
  input[8] = 0x80;
  ASSERT_EQ(run(R"(
    ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%r0, %r1, _, %r3}, [in+16];
    cvt.u64.u32 %rd0, sh;  cvta.shared.u64 %rd0, %rd0;
    st.v2.u32 [%rd0], {%r3, %r1};
    ld.shared.u64 %rd1, [dynamic];
    st.global.cs.u64 [out], %rd1;
    ld.global.s8 %r4, [in+32];  st.global.u32 [out+8], %r4;)"),
            "");
  EXPECT_EQ(output[0], 7);
  EXPECT_EQ(output[1], 5);
  EXPECT_EQ(output[2], 0xFFFFFF80);
}

TEST_F(Memory, WhatNothingWroteIsPoison) {
  ASSERT_EQ(run("ld.shared.u32 %r0, [sh]; @first st.global.v2.u32 [out], {%r0, %r1};"), "");
  EXPECT_EQ(output[0], 0xFFFFFFFF);
  EXPECT_EQ(output[1], 0xFFFFFFFF);
}

TEST_F(Memory, AccessesStayInBounds) {
  EXPECT_EQ(run("ld.global.u32 %r0, [myIn+65408];"), "");
  EXPECT_TRUE(faults("ld.global.u32 %r0, [myIn+65412];", "thread (31,0,0)"));
  EXPECT_TRUE(faults("st.global.u32 [out+-4], 0;", "outside every live allocation"));
  EXPECT_TRUE(faults("st.shared.u32 [sh+32768], 0;", "offset 32768, but the block has 32768"));
  EXPECT_TRUE(faults("ld.shared.u32 %r0, [sh+-4];", "shared offset -4"));
  EXPECT_TRUE(faults("ld.u32 %r0, [map+144];", "parameter offset 144"));
  memory.release(reinterpret_cast<uint64_t>(input.data()));
  EXPECT_TRUE(faults("ld.global.u32 %r0, [in];", "outside every live allocation"));
}

TEST_F(Memory, StaticSharedMemoryPrecedesDynamic) {
  declarations = ".shared .align 4 .b8 fixed[12];";
  ASSERT_EQ(run("mov.u32 %r0, fixed; @first st.global.v2.u32 [out], {%r0, sh};"), "");
  EXPECT_EQ(output[0], 1024);
  EXPECT_EQ(output[1], 2048);
}

TEST_F(Memory, AccessesAreAlignedToTheirWholeSize) {
  EXPECT_TRUE(faults("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [in+8];", "multiple of 16"));
  EXPECT_TRUE(faults("st.shared.u16 [sh+1], 0;", "misaligned"));
}

TEST_F(Memory, AtomicsDoNotRaceWithEachOther) {
  launch.block = {64};
  ASSERT_EQ(run(R"(
    atom.global.add.u32 %r0, [out], 1;
    red.global.add.u32 [out+4], %r0;
    neg.s32 %r1, tid;  red.relaxed.gpu.global.min.s32 [out+8], %r1;
    atom.global.inc.u32 %r1, [out+12], 9;
    red.global.add.f64 [out+16], 0.5;
    mov.b32 %r2, 0x3F804000;  red.global.add.noftz.bf16x2 [out+24], %r2;
    mov.b16 %h0, 0x3C00;  red.global.add.noftz.f16 [out+30], %h0;
    atom.global.cas.b16 %h1, [out+32], 0, 5;  atom.global.cas.b16 %h1, [out+32], 4, 6;
    mov.f32 %r3, 1.0;  mov.b32 %r4, 1;  red.global.add.v2.f32 [out+40], {%r3, %r4};)"),
            "");
  EXPECT_EQ(std::vector(output.begin(), output.begin() + 12),
            (std::vector<uint32_t>{64, 2016, uint32_t(-63), 4, 0, 0x40400000, 0x42804300,
                                   0x54000000, 5, 0, 0x42800000, 0}));
  EXPECT_TRUE(faults("red.shared.add.u32 [sh], 1; ld.shared.u32 %r0, [sh];", "race"));
}

TEST_F(Races, WarpsNeedABarrierInBothDirections) {
  launch.block = {64};
  std::string body = R"(
    xor.b32 %r1, mySh, 128;
    st.shared.u32 [mySh], tid;
    bar.sync 0;
    ld.shared.u32 %r0, [%r1];
    bar.sync 1;
    st.shared.u32 [mySh], %r0;
    st.global.u32 [myOut], %r0;)";
  EXPECT_TRUE(needs(body, "bar.sync 0;", "race: it writes shared offset 128, which was read by"));
  EXPECT_TRUE(needs(body, "bar.sync 1;", "race: it reads shared offset 128, which was written by"));
  EXPECT_EQ(output[1], 33);
}

TEST_F(Races, LanesNeedAWarpBarrierAndAShuffleIsNone) {
  EXPECT_TRUE(needs(R"(
    st.shared.u32 [mySh], tid;
    shfl.sync.idx.b32 %r1, mySh, 7, 31, -1;
    bar.warp.sync -1;
    ld.shared.u32 %r0, [%r1];)",
                    "bar.warp.sync -1;", "written by block (0,0,0), thread (7,0,0)"));
}

TEST_F(Races, AreFoundByTheByte) {
  EXPECT_EQ(run("add.u32 %r0, sh, tid; st.shared.u8 [%r0], tid; ld.shared.u8 %r1, [%r0];"), "");
  EXPECT_TRUE(faults("add.u32 %r0, sh, tid; st.shared.u8 [%r0], tid;"
                     "@first ld.shared.u16 %r1, [sh];",
                     "race: it reads shared offset 1"));
}

TEST_F(Races, EqualWritesAreAllowed) {
  launch.block = {64};
  EXPECT_EQ(run("st.global.u32 [out], 7; ld.global.u32 %r0, [out];"), "");
  EXPECT_TRUE(faults("st.global.u32 [out], tid;", "race: it writes global address"));
  // Storing what is already there does not excuse a race with a reader.
  EXPECT_TRUE(faults("st.shared.u32 [mySh], 1; bar.sync 0; ld.shared.u32 %r0, [sh];"
                     "st.shared.u32 [mySh], 1;",
                     "which was read by"));
}

TEST_F(Races, ABlockReadsBackGlobalMemoryOnlyAfterABarrier) {
  launch.block = {64};
  std::string store = "st.global.u32 [myOut], tid; bar.sync 0; xor.b64 %rd0, myOut, 252;";
  EXPECT_TRUE(needs(store + "ld.global.u32 %r0, [%rd0];", "bar.sync 0;", "race"));
  EXPECT_TRUE(faults(store + "ld.global.nc.u32 %r0, [%rd0];", "stale read"));
}

TEST_F(Races, ReleaseAndAcquireOrderAPollingLane) {
  std::string body = R"(
    @!first bra writer;
    poll: ld.acquire.gpu.global.u32 %r0, [out];  setp.eq.u32 %p0, %r0, 0;  @%p0 bra poll;
    ld.shared.u32 %r0, [sh];  st.global.u32 [out+4], %r0;  ret;
    writer: setp.eq.u32 %p1, tid, 1;
    @%p1 st.shared.u32 [sh], 9;  @%p1 st.release.gpu.global.u32 [out], 1;)";
  ASSERT_EQ(run(body), "");
  EXPECT_EQ(output[1], 9);
  output[0] = 0;
  EXPECT_TRUE(faults(body.replace(body.find("release"), 7, "relaxed"), "race"));
}

TEST_F(Races, TheCheckCanBeTurnedOff) {
  launch.checkRaces = false;
  ASSERT_EQ(run("st.global.u32 [out], tid;"), "");
  EXPECT_EQ(output[0], 31);
}

TEST_F(Races, ADependentLaunchWaitsBeforeUsingGlobalMemory) {
  launch.dependent = true;
  EXPECT_TRUE(needs("st.shared.u32 [mySh], 0; griddepcontrol.wait; ld.global.u32 %r0, [myIn];"
                    "griddepcontrol.launch_dependents;",
                    "griddepcontrol.wait;", "before griddepcontrol.wait"));
}

} // namespace
} // namespace tile::sim
