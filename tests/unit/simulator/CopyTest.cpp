// cp.async, bulk copies and TMA.
#include "tests/unit/simulator/Harness.h"

namespace tile::sim {
namespace {

using AsyncCopies = Simulator;

TEST_F(AsyncCopies, FillWithZerosPastTheSourceSize) {
  launch.block = {1};
  ASSERT_EQ(run(R"(
    cp.async.cg.shared.global [sh], [in+16], 16, 8;
    mov.u64 %rd0, 0;  cp.async.ca.shared.global [sh+16], [%rd0], 8, 0;
    cp.async.wait_all;
    ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [sh];  ld.shared.u32 %r3, [sh+20];
    st.global.v4.u32 [out], {%r0, %r1, %r2, %r3};)"),
            "");
  EXPECT_EQ(std::vector(output.begin(), output.begin() + 4), (std::vector<uint32_t>{4, 5, 0, 0}));
}

TEST_F(AsyncCopies, AWaitCoversOnlyOlderGroups) {
  std::string copies = R"(
    cp.async.ca.shared.global [mySh], [myIn], 4;      cp.async.commit_group;
    cp.async.ca.shared.global [mySh+128], [myIn], 4;  cp.async.commit_group;
    cp.async.wait_group 1;)";
  EXPECT_TRUE(
      needs(copies + "ld.shared.u32 %r0, [mySh];", "cp.async.commit_group;", "use before wait"));
  EXPECT_TRUE(faults(copies + "ld.shared.u32 %r0, [mySh+128];", "use before wait"));
}

TEST_F(AsyncCopies, OtherWarpsNeedTheWaitBeforeTheBarrier) {
  launch.block = {64};
  std::string copy = "cp.async.ca.shared.global [mySh], [myIn], 4;";
  std::string read = "xor.b32 %r1, mySh, 128; ld.shared.u32 %r0, [%r1];";
  EXPECT_EQ(run(copy + "cp.async.wait_all; bar.sync 0;" + read), "");
  EXPECT_TRUE(faults(copy + "bar.sync 0; cp.async.wait_all;" + read, "use before wait"));
}

TEST_F(AsyncCopies, CanArriveOnAnMbarrier) {
  std::string copy = initialize("sh", 32) + "cp.async.ca.shared.global [mySh+128], [myIn], 4;";
  std::string read = waitFor("sh") + "ld.shared.u32 %r0, [sh+148]; st.global.u32 [myOut], %r0;";
  EXPECT_EQ(run(copy + "cp.async.mbarrier.arrive.noinc.shared.b64 [sh];" + read), "");
  EXPECT_EQ(output[0], 5);
  std::string track = "cp.async.mbarrier.arrive.shared.b64 [sh];";
  EXPECT_TRUE(
      needs(copy + track + "mbarrier.arrive.shared.b64 _, [sh];" + read, track, "use before wait"));
}

/// The tensor is 10 rows of 40 words at a pitch of 64; a box is 8 rows of 32 words, 1024 bytes.
class BulkCopies : public Simulator {
protected:
  BulkCopies() {
    launch.block = {256};
    tensorMap = {.rank = 2,
                 .elementSize = 4,
                 .address = reinterpret_cast<uint64_t>(input.data()),
                 .extents = {40, 10},
                 .strides = {256},
                 .box = {32, 8}};
  }

  static std::string load(const std::string &coordinates, int rank = 2, const char *to = "sh") {
    return concat("@first cp.async.bulk.tensor.", rank, "d.shared::cluster.global",
                  ".mbarrier::complete_tx::bytes [", to, "], [map, {", coordinates,
                  "}], [sh+4096];\n");
  }
  static std::string store(const std::string &coordinates) {
    return "@first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {" + coordinates +
           "}], [sh]; cp.async.bulk.commit_group;\n";
  }

  const std::string expect =
      initialize("sh+4096", 1) + "@first mbarrier.arrive.expect_tx.shared.b64 _, [sh+4096], 1024;";
  const std::string wait = waitFor("sh+4096");
  const std::string dump = "ld.shared.u32 %r0, [mySh]; st.global.u32 [myOut], %r0;";
  const std::string fill = "st.shared.u32 [mySh], 7777; fence.proxy.async; bar.sync 0;";
  const std::string drain = "cp.async.bulk.wait_group.read 0;";
};

TEST_F(BulkCopies, LoadsFillWithZerosOutsideTheTensor) {
  tensorMap.extents[0] = 38;
  EXPECT_TRUE(
      needs(expect + load("16, -1") + "bar.sync 0;" + wait + dump, wait, "use before wait"));
  for (unsigned row = 0; row < 8; ++row)
    for (unsigned column = 0; column < 32; ++column)
      ASSERT_EQ(output[row * 32 + column], row > 0 && column < 22 ? row * 64 + column - 48 : 0);
}

TEST_F(BulkCopies, SwizzlesMoveChunksWithinALine) {
  tensorMap.extents[1] = 64;
  for (unsigned width : {32, 64, 128}) {
    unsigned rowWords = width / 4;
    tensorMap.swizzleBytes = width;
    tensorMap.box[0] = rowWords;
    tensorMap.box[1] = 1024 / width;
    ASSERT_EQ(run(expect + load("0, 0") + wait + dump), "");
    for (unsigned word = 0; word < 256; ++word) {
      unsigned row = word / rowWords, line = word / 32;
      ASSERT_EQ(output[word], row * 64 + (word % rowWords ^ line % (width / 16) * 4)) << width;
    }
  }
}

TEST_F(BulkCopies, BoxesHaveUpToFiveAxes) {
  tensorMap = {.rank = 5,
               .elementSize = 4,
               .address = tensorMap.address,
               .extents = {16, 4, 4, 4, 4},
               .strides = {64, 256, 1024, 4096},
               .box = {16, 2, 2, 4, 2},
               .steps = {1, 1, 1, 2, 1}};
  ASSERT_EQ(run(expect + load("0, 1, 2, 0, 1", 5) + wait + dump), "");
  EXPECT_EQ(output[0], 16 + 2 * 64 + 1024);
  EXPECT_EQ(output[255], 15 + 2 * 16 + 3 * 64 + 2 * 256 + 2 * 1024);
}

TEST_F(BulkCopies, MulticastReachesEveryBlockInTheMask) {
  launch.grid = launch.cluster = {2};
  ASSERT_EQ(run(expect + R"(
    barrier.cluster.arrive;  barrier.cluster.wait;
    setp.eq.and.u32 %p0, rank, 1, first;  mov.b16 %h0, 3;
    @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
        .multicast::cluster [sh], [map, {0, 1}], [sh+4096], %h0;)" +
                wait + dump),
            "");
  EXPECT_EQ(output[33], 129);
  EXPECT_EQ(output[256 + 33], 129);
}

TEST_F(BulkCopies, StoresAreClipped) {
  ASSERT_EQ(run(fill + store("16, 4") + drain), "");
  for (unsigned i = 0; i < 1024; ++i) {
    bool inside = i / 64 >= 4 && i / 64 < 10 && i % 64 >= 16 && i % 64 < 40;
    ASSERT_EQ(input[i], inside ? 7777 : i);
  }
}

TEST_F(BulkCopies, ReductionsAddToTheTensor) {
  ASSERT_EQ(run(fill +
                "@first cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group"
                "[map, {0, 0}], [sh]; cp.async.bulk.commit_group;" +
                drain),
            "");
  EXPECT_EQ(input[65], 7777 + 65);
}

TEST_F(BulkCopies, PlainRangesGoBothWays) {
  ASSERT_EQ(run(expect +
                "@first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                "[sh], [in+32], 1024, [sh+4096];" +
                wait +
                "@first cp.async.bulk.global.shared::cta.bulk_group [out], [sh+16], 32;"
                "cp.async.bulk.commit_group;" +
                drain),
            "");
  EXPECT_EQ(output[7], 19);
  EXPECT_EQ(output[8], 0);
}

TEST_F(BulkCopies, TheRulesOfTmaAreChecked) {
  EXPECT_TRUE(faults(expect + load("0, 0", 2, "sh+64"), "must be a multiple of 128"));
  EXPECT_TRUE(faults(expect + load("0, 0", 2, "sh+32000"), "out of bounds"));
  EXPECT_TRUE(faults(expect + load("2, 0"), "innermost start, 8 bytes"));
  EXPECT_TRUE(faults(expect + load("0", 1), "tensor map of rank 2"));
  EXPECT_TRUE(faults(fill + store("0, -1"), "negative coordinate"));
  tensorMap.extents[0] = 39;
  EXPECT_TRUE(faults(fill + store("16, 0"), "would overwrite the 4 bytes after it"));
  tensorMap.tag = 0;
  EXPECT_TRUE(faults(expect + load("0, 0"), "no tensor map"));
}

TEST_F(BulkCopies, TheByteCountMustMatch) {
  tensorMap.box[1] = 4;
  EXPECT_TRUE(faults(expect + load("0, 0") + wait, "lacks 0 of 1 arrivals and 512 bytes"));
}

TEST_F(BulkCopies, ALoadMayNotOvertakeReaders) {
  std::string fence = "fence.proxy.async.shared::cta;", sync = "bar.sync 1;";
  std::string program = expect + dump + fence + sync + load("0, 0") + wait;
  EXPECT_TRUE(needs(program, sync, "race"));
  EXPECT_TRUE(needs(program, fence, "missing fence.proxy.async"));
}

TEST_F(BulkCopies, AProxyFenceCountsOnEitherSideOfTheBarrier) {
  std::string write = "st.shared.u32 [mySh], 1;", sync = "bar.sync 0;";
  std::string fence = "fence.proxy.async.shared::cta;", copy = store("0, 0") + drain;
  const char *missing = "missing fence.proxy.async";
  EXPECT_TRUE(needs(write + fence + sync + copy, fence, missing));
  EXPECT_EQ(run(write + sync + "@first " + fence + copy), "");
  EXPECT_TRUE(faults(write + "@first " + fence + sync + copy, missing));
  EXPECT_TRUE(faults(fence + write + sync + copy, missing));
  EXPECT_TRUE(faults(write + "fence.proxy.async.global;" + sync + copy, missing));
  EXPECT_TRUE(faults("cp.async.ca.shared.global [mySh], [myOut], 4;" + fence +
                         "cp.async.wait_all;" + sync + copy,
                     missing));
}

TEST_F(BulkCopies, AStoreReadsItsBufferUntilItIsWaitedFor) {
  EXPECT_TRUE(needs(fill + store("0, 0") + drain, drain, "exits while a bulk store"));
  EXPECT_TRUE(needs(fill + store("0, 0") + drain + "bar.sync 0; st.shared.u32 [mySh], 0;", drain,
                    "no cp.async.bulk.wait_group"));
}

TEST_F(BulkCopies, WaitingForTheReadDoesNotPublishTheWrite) {
  std::string read = "@first ld.global.u32 %r0, [in];";
  EXPECT_EQ(run(fill + store("0, 0") + "cp.async.bulk.wait_group 0;" + read), "");
  EXPECT_TRUE(faults(fill + store("0, 0") + drain + read, "use before wait"));
}

TEST_F(BulkCopies, ABlockOutlivesItsLoads) {
  EXPECT_TRUE(needs(expect + load("0, 0") + wait, wait, "may be unfinished"));
}

} // namespace
} // namespace tile::sim
