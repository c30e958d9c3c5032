// The search picks the fastest right candidate, and the caller's memory never shows that it ran.
#include "tests/unit/runtime/Harness.h"

namespace tile::test {
namespace {

class Tuning : public GpuTest {
protected:
  Session session{options()};
};

TEST_F(Tuning, FirstLaunchTunesAndStillAddsOne) {
  favour("7000512");
  Buffer x(1000, 1);
  Kernel kernel = session.kernel(incrementSource);
  uint64_t inUse = driverCounters().bytesInUse;
  ASSERT_THAT(kernel.launch({x}), Succeeds());
  EXPECT_THAT(x.read(), Each(2));
  EXPECT_THAT(kernel.config({x}), HasSubstr("B=512"));
  EXPECT_EQ(session["searches"], 1);
  EXPECT_GE(session["trials"], 3);
  EXPECT_EQ(driverCounters().bytesInUse, inUse);
  EXPECT_THAT(session.warnings, IsEmpty());
}

TEST_F(Tuning, DefaultStaysAmongEquals) {
  favour("no such text");
  Buffer x(1000, 1);
  Kernel kernel = session.kernel(incrementSource);
  EXPECT_EQ(kernel.config({x}), kernel.with({}, TILE_POLICY_NO_TUNE).config({x}));
  EXPECT_THAT(x.read(), Each(1)) << "preparing writes nothing";
}

TEST_F(Tuning, KnobsAreTunedWithoutBeingDeclaredAndPinsHold) {
  constexpr const char *source = "kernel k(inout x: i32[N]) grid n in tiles(N, 4096) { x[n] += 1 }";
  tileFakeSetLaunchHook(
      [](TileFakeLaunch *launch, void *) { launch->nanoseconds = 10'000'000 / launch->block[0]; },
      nullptr);
  Buffer x(4096, 1);
  Kernel kernel = session.kernel(source);
  EXPECT_NE(kernel.config({x}), kernel.with({}, TILE_POLICY_NO_TUNE).config({x}));
  EXPECT_THAT(kernel.with({"warps=2"}).config({x}), HasSubstr("warps=2"));
}

TEST_F(Tuning, AtomicsAreAppliedOnce) {
  Kernel kernel = session.kernel(R"(kernel count(inout total: i32[1], ones: i32[N])
    tune B in (64, 128) grid n in tiles(N, B) { atomic_add(total[n.index * 0], ones[n]) })");
  Buffer total(1, 5);
  Buffer ones(1000, 1);
  ASSERT_THAT(kernel.launch({total, ones}), Succeeds());
  EXPECT_THAT(total.read(), ElementsAre(1005));
  EXPECT_EQ(session["searches"], 1);
}

TEST_F(Tuning, OneBufferAsInputAndOutputIsCopiedAsOne) {
  // The second load sees the store only if the copies overlap as the originals do.
  Kernel kernel = session.kernel(R"(kernel twice(x: i32[N], out y: i32[N])
    tune B in (64, 128) grid n in tiles(N, B) {
      let first = x[n]
      y[n] = first + 1
      y[n] = minimum(if B == 64 { x[n] + 1 } else { first + 2 }, i32(7000000 + B))
    })");
  favour("7000128");
  Buffer buffer(301, 1);
  tile_arg both = buffer.view({300}, {}, 1);
  ASSERT_THAT(kernel.launch({both, both}), Succeeds());
  std::vector<int32_t> expected(301, 3);
  expected[0] = 1;
  EXPECT_EQ(buffer.read(), expected);
  EXPECT_THAT(kernel.config({both, both}), HasSubstr("B=128"));
}

TEST_F(Tuning, CandidatesThatFailOrDisagreeAreDroppedWithTheirReasons) {
  Kernel kernel = session.kernel(R"(kernel k(x: i32[N], out y: i32[N])
    tune B in (32, 64, 128, 256, 512) grid n in tiles(N, B) {
      static_assert(B != 64)
      if B != 512 { y[n] = minimum(x[n] + (if B == 128 { 2 } else { 1 }), i32(7000000 + B)) }
    })");
  tileFakeSetLaunchHook(
      [](TileFakeLaunch *launch, void *) {
        launch->nanoseconds = std::strstr(launch->ptx, "7000032")   ? 90'000
                              : std::strstr(launch->ptx, "7000256") ? 50'000
                                                                    : 10'000;
      },
      nullptr);
  Buffer x(600, 1);
  Buffer y(600, 2); // Already right, so only poison shows that B=512 writes nothing.
  ASSERT_THAT(kernel.launch({x, y}), Succeeds());
  EXPECT_THAT(y.read(), Each(2));
  EXPECT_THAT(kernel.config({x, y}), HasSubstr("B=256"));
  EXPECT_THAT(session.infos, Contains(HasSubstr("B=64: dropped: test.tile:3:")));
  EXPECT_THAT(session.infos, Contains(HasSubstr("B=512: dropped: it gives -1 in 'y'")));
  EXPECT_THAT(session.warnings,
              ElementsAre(HasSubstr("B=128 is dropped, since it gives 3 in 'y' where the default "
                                    "gives 2")));
}

TEST_F(Tuning, RequirementsPruneAtEachLaunch) {
  Kernel kernel = session
                      .kernel(R"(kernel k(inout x: i32[N]) require N % B == 0
    tune B in (128, 64, 32) grid n in tiles(N, B) { x[n] += 1 })")
                      .with({}, TILE_POLICY_NO_TUNE);
  Buffer x(256, 1);
  for (auto [n, config] : {std::pair{160, "B=32"}, {256, "B=128"}, {192, "B=64"}, {160, "B=32"}})
    EXPECT_THAT(kernel.config({x.view({n})}), HasSubstr(config));
  EXPECT_THAT(kernel.launch({x.view({200})}),
              Fails(TILE_ERROR_ARGUMENT, "(N = 200, B = 128), and no other candidate"));
}

TEST_F(Tuning, WhatDoesNotFitIsSkippedUnlessPinned) {
  constexpr const char *source = R"(kernel k(a: f16[M, K], b: f16[K, M], out c: f16[M, M])
    tune BK in (1024, 64) {
      var acc = zeros(f32, [128, 128])
      for k in tiles(K, BK) { acc = mma(a[0..128, k], b[k, 0..128], acc) }
      c[0..128, 0..128] = f16(acc)
    })";
  Buffer in(32, 0);
  Buffer out(32, 0);
  in.dtype = out.dtype = TILE_F16;
  Arguments args{in.view({8, 8}), in.view({8, 8}), out.view({8, 8})};
  Kernel kernel = session.kernel(source).with({}, TILE_POLICY_NO_TUNE);
  EXPECT_THAT(kernel.config(args), HasSubstr("BK=64"));
  EXPECT_THAT(kernel.with({"BK=1024"}).launch(args), Fails(TILE_ERROR_DOES_NOT_FIT, "shared"));

  Session second(options(TILE_POLICY_NO_TUNE));
  EXPECT_THAT(second.kernel(source).config(args), HasSubstr("BK=64"));
  EXPECT_EQ(second["compiles"], 0);
}

TEST_F(Tuning, OverTheMemoryBudgetTheDefaultRunsAndNothingIsSaved) {
  tile_context_options small = options();
  small.tune_bytes = 1024;
  Session limited(small);
  Buffer x(4096, 1);
  Kernel kernel = limited.kernel(incrementSource);
  ASSERT_THAT(kernel.launch({x}), Succeeds());
  ASSERT_THAT(kernel.launch({x}), Succeeds());
  EXPECT_THAT(x.read(), Each(3));
  EXPECT_EQ(limited["trials"], 0);
  EXPECT_THAT(limited.warnings, ElementsAre(HasSubstr("take 16.0 KiB, and the budget is 1.0 KiB")));
  EXPECT_THAT(entries("tuning"), IsEmpty());
}

TEST_F(Tuning, OnAFullGpuTheDefaultRuns) {
  Buffer x(4096, 1);
  setVariable("TILE_FAKE_MEMORY", std::to_string(driverCounters().bytesInUse + 40'000).c_str());
  ASSERT_THAT(session.kernel(incrementSource).launch({x}), Succeeds());
  EXPECT_THAT(x.read(), Each(2));
  EXPECT_THAT(session.warnings, ElementsAre(HasSubstr("runs untuned")));
  EXPECT_THAT(entries("tuning"), IsEmpty());
}

TEST_F(Tuning, WithNoTimeOnlyTheDefaultIsTried) {
  setVariable("TILE_TUNE_MS", "0");
  tile_context_options hurried = options();
  hurried.tune_milliseconds = 0;
  Session limited(hurried);
  Buffer x(1000, 1);
  EXPECT_THAT(limited.kernel(incrementSource).config({x}), HasSubstr("B=128"));
  EXPECT_EQ(limited["compiles"], 1);
}

TEST_F(Tuning, GrowingLengthSearchesOnceForEachPowerOfTwo) {
  Kernel kernel = session.kernel(R"(kernel total(x: i32[N], out y: i64[]) tune B in (1024, 2048) {
      var parts = zeros(i32, [B])
      for n in tiles(N, B) { parts += x[n] }
      y[] = sum(parts)
    })");
  Buffer x(4096, 1);
  Buffer y(2, 0);
  y.dtype = TILE_I64;
  for (int n = 1; n <= 4096; ++n) {
    ASSERT_THAT(kernel.launch({x.view({n}), y.view({})}), Succeeds());
    ASSERT_EQ(y.read()[0], n);
  }
  EXPECT_EQ(session["searches"], 13);
  EXPECT_EQ(session["miss_first"], 1);
  EXPECT_EQ(session["miss_shape"], 12);
}

TEST_F(Tuning, CaptureTakesTheDefaultAndALaterLaunchTunes) {
  favour("7000256");
  Buffer x(1000, 0);
  Kernel kernel = session.kernel(incrementSource);
  CUstream stream = newStream();
  CUgraphExec graph = capture(stream, [&] { EXPECT_THAT(kernel.launch({x}, stream), Succeeds()); });
  EXPECT_EQ(session["trials"], 0);
  EXPECT_THAT(entries("tuning"), IsEmpty());
  for (int replay = 0; replay < 3; ++replay)
    require(cuGraphLaunch(graph, stream));
  EXPECT_THAT(x.read(), Each(3));

  ASSERT_THAT(kernel.launch({x}, stream), Succeeds());
  EXPECT_THAT(kernel.config({x}), HasSubstr("B=256"));
  kernel.handle.reset();
  tile_context_destroy(std::exchange(session.context, nullptr));
  require(cuGraphLaunch(graph, stream));
  EXPECT_THAT(x.read(), Each(5));
}

TEST_F(Tuning, SearchDoesNotSpoilACaptureOnAnotherStream) {
  Buffer x(1000, 0);
  Kernel kernel = session.kernel(incrementSource);
  CUstream eager = newStream();
  capture(newStream(), [&] { EXPECT_THAT(kernel.launch({x}, eager), Succeeds()); });
  EXPECT_EQ(session["searches"], 1);
}

} // namespace
} // namespace tile::test
