// The warm launch, and what reaches the driver.
#include "tests/unit/runtime/Harness.h"

#include <malloc.h>

namespace {

thread_local size_t allocations = 0;

} // namespace

// A sanitizer has its own, and the count then stays at zero.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
void *operator new(size_t size) {
  ++allocations;
  if (void *memory = std::malloc(size))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
#endif

namespace tile::test {
namespace {

class Launch : public GpuTest {
protected:
  Arguments matrices(int64_t m, int64_t n, int64_t k) {
    in.dtype = out.dtype = TILE_BF16;
    return {in.view({m, k}), in.view({k, n}), out.view({m, n})};
  }

  Session session{options(TILE_POLICY_NO_TUNE)};
  Buffer in{128 * 128, 0x3F803F80}; // Pairs of bf16 ones.
  Buffer out{128 * 128, 0};
};

TEST_F(Launch, WarmOneAllocatesNothingAndEncodesNoTensorMap) {
  setVariable("TILE_FAKE_EXECUTE", "0");
  Kernel matmul = session.load("matmul.tile");
  Arguments args = matrices(128, 128, 128);
  ASSERT_THAT(matmul.launch(args), Succeeds());
  EXPECT_GT(driverCounters().tensorMapsEncoded, 0);

  tileFakeResetCounters();
  size_t before = allocations;
  for (int i = 0; i < 100; ++i)
    require(tile_launch(matmul.handle.get(), args.data(), args.size(), nullptr));
  EXPECT_EQ(allocations, before);
  TileFakeCounters counters = driverCounters();
  EXPECT_EQ(counters.launches, 100);
  EXPECT_EQ(counters.dependentLaunches, 100);
  EXPECT_EQ(counters.tensorMapsEncoded + counters.synchronizations + counters.allocations, 0);
}

TEST_F(Launch, TensorMapFollowsTheAddressAndTheShape) {
  Kernel matmul = session.load("matmul.tile");
  auto firstElement = [&](const Arguments &args, int at) {
    EXPECT_THAT(matmul.launch(args), Succeeds());
    return out.read()[at] & 0xFFFF;
  };
  EXPECT_EQ(firstElement(matrices(64, 64, 64), 0), 0x4280); // 64
  EXPECT_EQ(firstElement(matrices(64, 64, 48), 0), 0x4240); // 48
  Arguments moved = matrices(64, 64, 48);
  moved[2] = out.view({64, 64}, {}, 8192);
  EXPECT_EQ(firstElement(moved, 4096), 0x4240);
  EXPECT_EQ(session["compiles"], 1);
}

TEST_F(Launch, AxisOfExtentOneMayHaveAnyStride) {
  Arguments args = matrices(1, 64, 64);
  args[0] = in.view({1, 64}, {-3, 1});
  args[2] = out.view({1, 64}, {int64_t{1} << 50, 1});
  ASSERT_THAT(session.load("matmul.tile").launch(args), Succeeds());
  EXPECT_EQ(out.read()[31], 0x42804280);
  EXPECT_GT(driverCounters().tensorMapsEncoded, 0);
}

TEST_F(Launch, EmptyGridOrOutputDoesNothing) {
  EXPECT_THAT(session.load("matmul.tile").launch(matrices(0, 64, 64)), Succeeds());
  Kernel none = session.kernel("kernel k(inout x: i32[N], n: i64) grid i in 0..n { x[i] = 1 }");
  out.dtype = TILE_I32;
  EXPECT_THAT(none.launch({out, tile_arg_int(-5)}), Succeeds());
  EXPECT_EQ(session["compiles"] + driverCounters().launches, 0);
}

TEST_F(Launch, GridPast31BitsGetsWideCodeOrAClearError) {
  setVariable("TILE_FAKE_EXECUTE", "0");
  Kernel kernel = session.kernel("kernel k(inout x: i32[N], n: i64) grid i in 0..n { x[i] = 1 }");
  Kernel persistent = kernel.with({"persistent=1"});
  ASSERT_THAT(persistent.launch({out, tile_arg_int(5)}), Succeeds());
  ASSERT_THAT(persistent.launch({out, tile_arg_int(int64_t{1} << 31)}), Succeeds());
  EXPECT_EQ(session["compiles"], 2);
  EXPECT_THAT(kernel.with({"persistent=0"}).launch({out, tile_arg_int(int64_t{1} << 50)}),
              Fails(TILE_ERROR_ARGUMENT, "more than the 2^31 - 1 blocks"));
}

TEST_F(Launch, MillionOverAThousandShapesKeepMemoryFlat) {
  setVariable("TILE_FAKE_EXECUTE", "0");
  Kernel kernel = session.kernel(incrementSource);
  int64_t shape[] = {0};
  tile_arg x = out;
  x.shape = shape;
  auto sweep = [&] {
    for (shape[0] = 1; shape[0] <= 1000; ++shape[0])
      require(tile_launch(kernel.handle.get(), &x, 1, nullptr));
  };
  sweep();
  size_t inUse = mallinfo2().uordblks;
  size_t before = allocations;
  for (int round = 1; round < 1000; ++round)
    sweep();
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(mallinfo2().uordblks, inUse);
  EXPECT_EQ(session["launches"], 1'000'000);
}

TEST_F(Launch, DependentLaunchCanBeTurnedOff) {
  setVariable("TILE_DEPENDENT_LAUNCH", "off");
  ASSERT_THAT(Session(options(TILE_POLICY_NO_TUNE)).kernel(incrementSource).launch({out}),
              Succeeds());
  EXPECT_EQ(driverCounters().launches, 1);
  EXPECT_EQ(driverCounters().dependentLaunches, 0);
}

// The fake driver refuses every cubin, as a real one refuses that of a newer toolkit.
TEST_F(Launch, CubinThatTheDriverRefusesGivesWayToThePtx) {
  setVariable("TILE_ASSEMBLER", nullptr);
  Session assembling(options(TILE_POLICY_NO_TUNE));
  ASSERT_THAT(assembling.kernel(incrementSource).launch({out}), Succeeds());
  EXPECT_THAT(out.read(), Each(1));
  EXPECT_THAT(assembling.infos, Contains(HasSubstr("ms in ptxas")));
}

} // namespace
} // namespace tile::test
