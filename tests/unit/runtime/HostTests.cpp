// `host` entry points: scratch, views, pins and their own tuning.
#include "tests/unit/runtime/Harness.h"

namespace tile::test {
namespace {

constexpr const char *source = R"(
kernel partial_sums(x: i32[N], inout parts: i64[P]) tune B in (64, 128) grid p in 0..P {
  var total = zeros(i32, [B])
  for n in tiles(p * cdiv(N, P), minimum((p + 1) * cdiv(N, P), N), B) { total += x[n] }
  parts[p] += sum(total)
}

kernel final_sum(parts: i64[P], out y: i32[]) {
  var total = zeros(i64, [32])
  for p in tiles(P, 32) { total += parts[p] }
  y[] = i32(sum(total) - P * 0x100000007)
}

host total(x: i32[N], out y: i32[]) tune PER_SM in (1, 2) {
  let parts = scratch(i64, [SM_COUNT * PER_SM], fill=0x100000007)
  partial_sums(x, parts)
  final_sum(parts, y=y)
}

kernel add(inout x: i32[R, C], bias?: i32[C], by?: i32) grid r in 0..R, c in tiles(C, 32) {
  if present(bias) { x[r, c] += bias[c] }
  if present(by) { x[r, c] += by }
}

host part(inout x: i32[R, C], row: i64, begin: i64, end: i64, by?: i32, bias?: i32[C]) {
  let line = x[row]
  if end > begin { add(line[new, begin..end], by=by) } else { add(x, bias, 100) }
})";

class Host : public GpuTest {
protected:
  Session session{options()};
  Buffer x{1000, 3};
  Buffer y{1, 0};
  Arguments sumArguments{x, y.view({})};
};

TEST_F(Host, TunesItselfAndThenItsKernels) {
  tileFakeSetLaunchHook(
      [](TileFakeLaunch *launch, void *) { launch->nanoseconds = 800'000 / launch->grid[0]; },
      nullptr);
  Kernel total = session.kernel(source, "total");
  uint64_t inUse = driverCounters().bytesInUse;
  EXPECT_EQ(total.config(sumArguments), "PER_SM=2");
  EXPECT_THAT(y.read(), ElementsAre(0)) << "preparing writes nothing";
  uint64_t searches = session["searches"];
  EXPECT_GE(searches, 2);

  ASSERT_THAT(total.launch(sumArguments), Succeeds());
  EXPECT_THAT(y.read(), ElementsAre(3000));
  EXPECT_EQ(session["searches"], searches);
  EXPECT_EQ(driverCounters().bytesInUse, inUse);

  Session second(options());
  ASSERT_THAT(second.kernel(source, "total").launch(sumArguments), Succeeds());
  EXPECT_EQ(second["compiles"] + second["trials"], 0);
}

TEST_F(Host, IsCapturedWithItsScratch) {
  Kernel total = session.kernel(source, "total");
  CUstream stream = newStream();
  CUgraphExec graph =
      capture(stream, [&] { EXPECT_THAT(total.launch(sumArguments, stream), Succeeds()); });
  for (int replay = 0; replay < 2; ++replay) {
    require(cuGraphLaunch(graph, stream));
    EXPECT_THAT(y.read(), ElementsAre(3000));
  }
}

TEST_F(Host, PassesPinsOnToItsKernels) {
  Kernel total = session.kernel(source, "total").with({}, TILE_POLICY_NO_TUNE);
  ASSERT_THAT(total.with({"B=32", "warps=1", "PER_SM=3"}).launch(sumArguments), Succeeds());
  EXPECT_THAT(y.read(), ElementsAre(3000));
  EXPECT_THAT(session.infos, Contains(HasSubstr("compiled partial_sums (B=32 warps=1)")));
  EXPECT_THAT(session.infos, Contains(HasSubstr("compiled final_sum (warps=1)")));
  EXPECT_THAT(total.tryPins({"P=4"}), Fails(TILE_ERROR_ARGUMENT, "no 'P' to pin"));
}

TEST_F(Host, CutsViewsAndLeavesOutWhatWasLeftOut) {
  Kernel part = session.kernel(source, "part").with({}, TILE_POLICY_NO_TUNE);
  Buffer matrix(6, 0);
  auto run = [&](int row, int begin, int end, tile_arg by) {
    return part.launch(
        {matrix.view({2, 3}), tile_arg_int(row), tile_arg_int(begin), tile_arg_int(end), by});
  };
  ASSERT_THAT(run(1, 1, 99, tile_arg_int(5)), Succeeds());
  ASSERT_THAT(run(0, -4, 1, tile_arg_int(7)), Succeeds());
  ASSERT_THAT(run(0, 0, 3, tile_arg_absent()), Succeeds());
  ASSERT_THAT(run(0, 0, 0, tile_arg_absent()), Succeeds());
  EXPECT_THAT(matrix.read(), ElementsAre(107, 100, 100, 100, 105, 105));
  EXPECT_THAT(run(2, 0, 1, tile_arg_absent()),
              Fails(TILE_ERROR_ARGUMENT, "the position 2 is outside axis 0 of i32[2, 3]"));
}

TEST_F(Host, RunsOnTheCpu) {
  std::vector<int32_t> values(1000, 3);
  int32_t result = 0;
  sumArguments[0].data = values.data();
  sumArguments[1].data = &result;
  sumArguments[0].device = sumArguments[1].device = TILE_CPU;
  ASSERT_THAT(session.kernel(source, "total").launch(sumArguments), Succeeds());
  EXPECT_EQ(result, 3000);
}

} // namespace
} // namespace tile::test
