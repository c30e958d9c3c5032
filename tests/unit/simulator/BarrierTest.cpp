// Named barriers, mbarriers, clusters and the register pool.
#include "tests/unit/simulator/Harness.h"

namespace tile::sim {
namespace {

using Barriers = Simulator;
using Mbarriers = Simulator;

TEST_F(Barriers, ArriveReleasesWithoutWaiting) {
  launch.block = {96};
  EXPECT_TRUE(needs(R"(
    setp.ge.u32 %p0, tid, 64;  @%p0 bra producer;
    setp.ge.u32 %p0, tid, 32;  @%p0 ret;
    bar.sync 3, 64;  ld.shared.u32 %r0, [mySh+256];  st.global.u32 [myOut], %r0;  ret;
    producer: st.shared.u32 [mySh], tid;  bar.arrive 3, 64;)",
                    "bar.arrive 3, 64;", "deadlock"));
  EXPECT_EQ(output[2], 66);
}

TEST_F(Barriers, ExitedWarpsLeaveOnlyAnUncountedBarrier) {
  launch.block = {64};
  std::string exit = "setp.ge.u32 %p0, tid, 32; @%p0 ret;";
  EXPECT_EQ(run(exit + "bar.sync 0;"), "");
  EXPECT_TRUE(faults(exit + "bar.sync 0, 64;", "(bar.sync): 32 threads have arrived"));
}

TEST_F(Barriers, CountsAreChecked) {
  launch.block = {96};
  EXPECT_TRUE(faults("mov.u32 %r0, 48; bar.sync 0, %r0;", "multiple of 32"));
  EXPECT_TRUE(faults("mov.u32 %r0, 16; bar.sync %r0;", "barriers 0 to 15"));
  EXPECT_TRUE(faults("setp.lt.u32 %p0, tid, 32; selp.b32 %r0, 64, 96, %p0; bar.sync 1, %r0;",
                     "where others expect 64"));
}

TEST_F(Barriers, Reduce) {
  launch.block = {40};
  ASSERT_EQ(run("bar.red.popc.u32 %r0, 0, !first; bar.red.and.pred %p0, 0, first;"
                "@!%p0 st.global.u32 [myOut], %r0;"),
            "");
  EXPECT_EQ(output[39], 39);
}

TEST_F(Barriers, TheRegisterPoolMustAddUp) {
  launch.block = {384};
  directives = ".reqntid 384 .minnctapersm 1";
  auto split = [](int producer, int consumer) {
    return concat("setp.lt.u32 %p0, tid, 256; @%p0 setmaxnreg.inc.sync.aligned.u32 ", consumer,
                  "; @!%p0 setmaxnreg.dec.sync.aligned.u32 ", producer, ";");
  };
  EXPECT_EQ(run(split(40, 232)), "");
  EXPECT_EQ(run(split(24, 240)), "");
  EXPECT_TRUE(faults(split(40, 240), "register pool"));
  EXPECT_TRUE(faults(split(176, 184), "cannot decrease 168 registers"));
}

TEST_F(Mbarriers, ARingOfOneSlotNeedsBothWaits) {
  launch.block = {64};
  std::string waitFull = "mbarrier.try_wait.parity.shared.b64 %p1, [sh], %r2; @!%p1 bra take;";
  std::string waitEmpty = "mbarrier.try_wait.parity.shared.b64 %p1, [sh+8], %r2; @!%p1 bra give;";
  std::string body = initialize("sh", 32) + initialize("sh+8", 32) + R"(
    mov.u32 %r0, 0;  mov.u32 %r3, 0;  setp.ge.u32 %p0, tid, 32;  selp.b32 %r2, 0, 1, %p0;
    @%p0 bra take;
    give: )" + waitEmpty +
                     R"(
      st.shared.u32 [mySh+256], %r0;  mbarrier.arrive.shared.b64 _, [sh];
      xor.b32 %r2, %r2, 1;  add.u32 %r0, %r0, 1;  setp.lt.u32 %p2, %r0, 5;  @%p2 bra give;
    ret;
    take: )" + waitFull +
                     R"(
      ld.shared.u32 %r4, [mySh+128];  add.u32 %r3, %r3, %r4;  mbarrier.arrive.shared.b64 _, [sh+8];
      xor.b32 %r2, %r2, 1;  add.u32 %r0, %r0, 1;  setp.lt.u32 %p2, %r0, 5;  @%p2 bra take;
    st.global.u32 [myOut], %r3;)";
  EXPECT_TRUE(needs(body, waitFull, "race"));
  // The producer laps the consumer, which then waits for a parity that has come and gone.
  EXPECT_TRUE(needs(body, waitEmpty, "deadlock"));
  EXPECT_EQ(output[40], 10);
}

TEST_F(Mbarriers, OneLaneReleasesOnlyWhatItHasSeen) {
  launch.block = {64};
  EXPECT_TRUE(needs(initialize("sh", 1) + R"(
    setp.ge.u32 %p0, tid, 32;  @%p0 bra reader;
    st.shared.u32 [mySh+128], tid;  bar.warp.sync -1;
    @first mbarrier.arrive.shared.b64 _, [sh];  ret;
    reader:)" + waitFor("sh") +
                        "ld.shared.u32 %r0, [mySh];",
                    "bar.warp.sync -1;", "written by block (0,0,0), thread (1,0,0)"));
}

TEST_F(Mbarriers, ASpinningLaneLetsItsWarpRun) {
  EXPECT_EQ(run(initialize("sh", 31) + "@!first bra rest;" + waitFor("sh") +
                "bra join; rest: mbarrier.arrive.shared.b64 _, [sh]; join: bar.sync 0;"),
            "");
}

TEST_F(Mbarriers, AStateNamesItsPhase) {
  launch.block = {1};
  ASSERT_EQ(run(initialize("sh", 2) + R"(
    mbarrier.arrive.shared.b64 %rd0, [sh];
    mbarrier.test_wait.shared.b64 %p0, [sh], %rd0;  @%p0 trap;
    mbarrier.arrive.shared.b64 _, [sh];
    mbarrier.test_wait.shared.b64 %p0, [sh], %rd0;  @%p0 st.global.u32 [out], 1;)"),
            "");
  EXPECT_EQ(output[0], 1);
}

TEST_F(Mbarriers, ADeadlockSaysWhatIsMissing) {
  EXPECT_TRUE(faults(initialize("sh", 2) +
                         "@first mbarrier.arrive.expect_tx.shared.b64 _, [sh], 64;" + waitFor("sh"),
                     "phase 0 lacks 1 of 2 arrivals and 64 bytes"));
}

TEST_F(Mbarriers, MisuseIsCaught) {
  std::string arrive = "mbarrier.arrive.shared.b64 _, [sh];";
  EXPECT_TRUE(faults(arrive, "is not initialized"));
  EXPECT_TRUE(needs(initialize("sh", 32) + arrive, "bar.sync 0;", "orders mbarrier.init"));
  EXPECT_TRUE(
      faults(initialize("sh", 32) + "@first st.shared.u32 [sh], 0;" + arrive, "overwritten"));
  EXPECT_TRUE(faults(initialize("sh", 1) + "mbarrier.arrive.shared.b64 _, [sh], 2;", "2 arrivals"));
}

class Clusters : public Simulator {
protected:
  Clusters() { launch.grid = launch.cluster = {2}; }

  const std::string sync = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;\n";
  /// Leaves the other block's `sh` in %r9.
  const std::string findPeer = "xor.b32 %r9, rank, 1; mapa.shared::cluster.u32 %r9, sh, %r9;\n";
};

TEST_F(Clusters, KnowTheirPlace) {
  launch.grid = {6};
  ASSERT_EQ(run("mov.u32 %r0, %clusterid.x; mov.u32 %r1, %cluster_ctarank;"
                "mad.lo.u32 %r0, %r0, 10, %r1; st.global.u32 [myOut], %r0;"),
            "");
  EXPECT_EQ(output[5 * 32], 21);
}

TEST_F(Clusters, ShareMemoryBetweenTwoBarriers) {
  std::string read = "ld.shared::cluster.u32 %r0, [%r9]; st.global.u32 [myOut], %r0;\n";
  std::string body = findPeer + "@first st.shared.u32 [sh], rank;" + sync + read;
  EXPECT_TRUE(needs(body + sync, sync, "race"));
  EXPECT_EQ(output[0], 1);
  EXPECT_EQ(output[32], 0);
  EXPECT_TRUE(faults(body, "exit"));
  EXPECT_TRUE(faults(findPeer + "ld.shared.u32 %r0, [%r9];", "is not in this block"));
}

TEST_F(Clusters, ABlockOutlivesRemoteArrivals) {
  std::string body = findPeer + initialize("sh", 1) + sync +
                     "@first mbarrier.arrive.shared::cluster.b64 _, [%r9];";
  EXPECT_TRUE(needs(body + waitFor("sh"), waitFor("sh"), "exit"));
}

TEST_F(Clusters, AsyncStoresCompleteOnTheRemoteBarrier) {
  EXPECT_TRUE(needs(findPeer + initialize("sh", 1) + sync + R"(
    @first mbarrier.arrive.expect_tx.shared.b64 _, [sh], 128;
    mad.lo.u32 %r1, tid, 4, %r9;
    st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r1+128], scratch, [%r9];)" +
                        sync + waitFor("sh") +
                        "ld.shared.u32 %r0, [mySh+128]; st.global.u32 [myOut], %r0;",
                    waitFor("sh"), "use before wait"));
  EXPECT_EQ(output[3], 35);
}

} // namespace
} // namespace tile::sim
