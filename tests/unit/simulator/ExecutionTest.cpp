// Loading, control flow, and what the lanes of a warp do together.
#include "tests/unit/simulator/Harness.h"

namespace tile::sim {
namespace {

using Loading = Simulator;
using ControlFlow = Simulator;
using Collectives = Simulator;

TEST_F(Loading, NamesAnUnknownInstructionAndItsLine) {
  EXPECT_TRUE(faults("ret;\ntex.1d.v4.s32.s32 %r0, %r1;", "PTX line 26: cannot load 'tex.1d"));
  EXPECT_TRUE(faults("add.fast.s32 %r0, 1, 2;", "does not know .fast"));
}

TEST_F(Loading, RefusesMalformedText) {
  EXPECT_TRUE(faults("add.s32 %r0, %r64, 1;", "'%r64' is not declared"));
  EXPECT_TRUE(faults("add.s32 %r0, 1;", "wrong number of operands"));
  EXPECT_TRUE(faults("{ inner: } bra inner;", "'inner' is not a label"));
  EXPECT_TRUE(faults("{", "found the end of the text"));
  EXPECT_THROW(Module("", memory), Error);
}

TEST_F(Loading, RefusesWhatTheTargetLacks) {
  target = "sm_90";
  EXPECT_TRUE(faults("wgmma.fence.sync.aligned;", "needs .target sm_90a"));
  target = "sm_80";
  EXPECT_TRUE(faults("elect.sync _|%p0, -1;", "needs .target sm_90"));
}

TEST_F(Loading, AFaultNamesItsPlace) {
  declarations = ".file 1 \"add.tile\"\n";
  launch.grid = {2};
  EXPECT_EQ(run("setp.eq.u32 %p0, scratch, 37;\n.loc 1 12 3\n@%p0 trap;"),
            "kernel 'k', block (1,0,0), thread (5,0,0), PTX line 28 (trap from add.tile:12): trap");
}

TEST_F(ControlFlow, SpecialRegistersCoverThreeAxes) {
  launch.grid = {2, 3, 2};
  launch.block = {4, 2, 5};
  ASSERT_EQ(run(R"(
    mov.u32 %r0, %ctaid.y;  mov.u32 %r1, %ctaid.z;  mov.u32 %r2, %tid.z;  mov.u32 %r3, %laneid;
    red.global.add.u32 [out], %r0;    red.global.add.u32 [out+4], %r1;
    red.global.max.u32 [out+8], %r2;  red.global.add.u32 [out+12], %r3;)"),
            "");
  EXPECT_EQ(output[0], 4 * 40 * 3);
  EXPECT_EQ(output[1], 6 * 40);
  EXPECT_EQ(output[2], 4);
  EXPECT_EQ(output[3], 12 * (496 + 28));
}

TEST_F(ControlFlow, LanesReconvergeAfterALoopAndAColdBlock) {
  ASSERT_EQ(run(R"(
    mov.u32 %r0, 0;
    @first bra cold;
    loop: add.u32 %r0, %r0, 1;  setp.lt.u32 %p0, %r0, tid;  @%p0 bra loop;
    join: redux.sync.add.u32 %r1, %r0, -1;  st.global.u32 [myOut], %r1;  ret;
    cold: mov.u32 %r0, 1000;  bra join;)"),
            "");
  EXPECT_EQ(output[0], 1496);
  EXPECT_EQ(output[31], 1496);
}

TEST_F(ControlFlow, CallsUseParametersStacksAndConstants) {
  declarations = R"(
    .const .align 4 .u32 table[2] = {10, 20};
    .func (.param .b32 result) pick(.param .b32 index) {
      .local .align 4 .b8 stack[8];
      .reg .b32 i, v;  .reg .b64 a;
      ld.param.b32 i, [index];
      ld.const.u32 v, [table+4];
      st.local.u32 [stack], i;  st.local.u32 [stack+4], v;
      and.b32 i, i, 1;
      mov.u64 a, stack;  cvta.local.u64 a, a;  mad.wide.u32 a, i, 4, a;
      ld.u32 v, [a];
      st.param.b32 [result], v;
      ret;
    })";
  std::string call = R"({ .param .b32 a; .param .b32 b; st.param.b32 [a], %r0;
                          call.uni (b), pick, (a); ld.param.b32 %r0, [b]; })";
  ASSERT_EQ(run("mov.u32 %r0, tid;" + call + call + "st.global.u32 [myOut], %r0;"), "");
  EXPECT_EQ(output[6], 6);
  EXPECT_EQ(output[7], 20);
}

TEST_F(ControlFlow, AnIndexedBranchSplitsTheWarp) {
  ASSERT_EQ(run(R"(
    and.b32 %r0, tid, 1;
    targets: .branchtargets even, odd;
    brx.idx %r0, targets;
    even: st.global.u32 [myOut], 2;  ret;
    odd: st.global.u32 [myOut], 3;)"),
            "");
  EXPECT_EQ(output[4], 2);
  EXPECT_EQ(output[5], 3);
}

TEST_F(ControlFlow, PrintsAndAsserts) {
  declarations = R"(
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d,
                               .param .b64 e);
    .global .b8 text[8] = {37, 100, 32, 37, 46, 49, 102};)";
  launch.block = {2};
  testing::internal::CaptureStdout();
  EXPECT_TRUE(faults(R"(
    .local .align 8 .b8 values[16];
    .param .b64 a;  .param .b64 b;  .param .b32 c;  .param .b64 d;  .param .b64 e;
    st.local.u32 [values], tid;  st.local.f64 [values+8], 2.5;
    cvta.global.u64 %rd0, text;  cvta.local.u64 %rd1, values;
    st.param.b64 [a], %rd0;  st.param.b64 [b], %rd1;
    call.uni (c), vprintf, (a, b);
    st.param.b64 [a], %rd0;  st.param.b64 [b], %rd0;  st.param.b32 [c], 7;
    call.uni __assertfail, (a, b, c, d, e);)",
                     ":7: assertion failed: %d %.1f"));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "0 2.51 2.5");
}

TEST_F(ControlFlow, AnEndlessLoopIsStopped) {
  launch.instructionLimit = 100000;
  EXPECT_TRUE(faults("forever: bra forever;", "limit on instructions"));
}

TEST_F(ControlFlow, TheCostIsRepeatableAndSharedBetweenSms) {
  launch.grid = {8};
  ASSERT_EQ(run(""), "");
  uint64_t onFour = cycles;
  launch.smCount = 2;
  ASSERT_EQ(run(""), "");
  EXPECT_GT(onFour, 0);
  EXPECT_EQ(cycles, 2 * onFour);
}

TEST_F(Collectives, ExchangeValues) {
  struct Case {
    const char *code;
    uint32_t lane1, lane15;
  };
  for (Case test : {Case{"shfl.sync.bfly.b32 %r0, tid, 16, 31, -1;", 17, 31},
                    {"shfl.sync.up.b32 %r0, tid, 2, 0, -1;", 1, 13},
                    {"shfl.sync.down.b32 %r0|%p1, tid, 1, 0x101F, -1;", 2, 15},
                    {"shfl.sync.idx.b32 %r0, tid, 3, 0x181F, -1;", 3, 11},
                    {"vote.sync.ballot.b32 %r0, !first, -1;", 0xFFFFFFFE, 0xFFFFFFFE},
                    {"vote.sync.all.pred %p1, first, -1; selp.b32 %r0, 1, 0, %p1;", 0, 0},
                    {"and.b32 %r1, tid, 8; match.any.sync.b32 %r0, %r1, -1;", 0xFF00FF, 0xFF00FF00},
                    {"and.b32 %r1, tid, 24; shl.b32 %r1, 255, %r1;"
                     "redux.sync.max.s32 %r0, tid, %r1;",
                     7, 15},
                    {"@first ret; elect.sync _|%p1, -2; selp.b32 %r0, 1, 0, %p1;", 1, 0}}) {
    ASSERT_EQ(run(concat(test.code, "st.global.u32 [myOut], %r0;")), "");
    EXPECT_EQ(output[1], test.lane1) << test.code;
    EXPECT_EQ(output[15], test.lane15) << test.code;
  }
}

TEST_F(Collectives, FaultUnderDivergence) {
  EXPECT_TRUE(faults("@first bar.sync 0;", "divergence"));
  EXPECT_TRUE(faults("@first bra other; bar.sync 0; ret; other: bar.sync 0;", "divergence"));
  EXPECT_TRUE(faults("@first shfl.sync.idx.b32 %r0, tid, 0, 31, -1;", "divergence"));
  EXPECT_TRUE(faults("bar.warp.sync 1;", "not in its member mask"));
  EXPECT_TRUE(faults("@first ret; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [sh];",
                     "needs all 32 lanes"));
}

TEST_F(Collectives, AnUnalignedBarrierAllowsDivergence) {
  ASSERT_EQ(run(R"(
    @first bra other;
    st.shared.u32 [mySh], tid;  barrier.sync 0;  ret;
    other: barrier.sync 0;  ld.shared.u32 %r0, [sh+36];  st.global.u32 [out], %r0;)"),
            "");
  EXPECT_EQ(output[0], 9);
}

} // namespace
} // namespace tile::sim
