// Wrong sources, arguments and handles each give a status and a message that names the cause.
#include "tests/unit/runtime/Harness.h"

namespace tile::test {
namespace {

constexpr const char *scaleSource = R"(kernel scale(x: T[M, N], out y: T[M, N], bias?: T[N + 1],
             factor: u8 = 2, const negate: bool = false)
  where T in (f32, i32)
  require factor > 0
  tune B in (4, 8)
  grid m in 0..M, n in tiles(N, B)
{
  var v = x[m, n] * T(factor)
  if present(bias) { v += bias[n] }
  y[m, n] = if negate { -v } else { v }
})";

class Argument : public ColdTest {
protected:
  tile_arg tensor(void *data, std::vector<int64_t> shape, tile_dtype dtype = TILE_F32) {
    const std::vector<int64_t> &kept = shapes.emplace_back(std::move(shape));
    return tile_arg_tensor(data, dtype, TILE_CPU, kept.size(), kept.data(), nullptr);
  }

  void expectRefusal(const Arguments &args, const std::string &text) {
    EXPECT_THAT(scale.launch(args), Fails(TILE_ERROR_ARGUMENT, text));
  }

  std::list<std::vector<int64_t>> shapes;
  Session session{options()};
  Kernel scale = session.kernel(scaleSource);
  float in[6] = {1, 2, 3, 4, 5, 6};
  float out[6] = {};
  tile_arg x = tensor(in, {2, 3});
  tile_arg y = tensor(out, {2, 3});
};

TEST_F(Argument, GoesByPositionByNameOrByDefault) {
  ASSERT_THAT(scale.launch({x, y}), Succeeds());
  EXPECT_THAT(out, ElementsAre(2, 4, 6, 8, 10, 12));
  ASSERT_THAT(scale.launch({x, y, tile_arg_absent(), tile_arg_int(3)}), Succeeds());
  EXPECT_THAT(out, ElementsAre(3, 6, 9, 12, 15, 18));
  ASSERT_THAT(scale.launch({x, tile_arg_named("negate", tile_arg_bool(1)), tile_arg_named("y", y),
                            tile_arg_named("bias", tensor(in, {4}))}),
              Succeeds());
  EXPECT_THAT(out, ElementsAre(-3, -6, -9, -9, -12, -15));
}

TEST_F(Argument, MustMatchTheParameterList) {
  expectRefusal({x}, "scale: the argument 'y' (T[M, N]) is missing");
  expectRefusal({x, tile_arg_named("z", y)}, "no parameter 'z'; there are x, y, bias, factor");
  expectRefusal({x, y, tile_arg_named("x", x)}, "'x' is passed twice");
  expectRefusal({tile_arg_named("x", x), y}, "argument 2 has no name");
  tile_arg none = tile_arg_absent();
  expectRefusal({x, y, none, none, none, none}, "too many arguments");
  expectRefusal({x, tile_arg_int(1)}, "'y' is a scalar, but must be a tensor");
  expectRefusal({x, y, none, x}, "'factor' is a tensor, but must be a scalar");
}

TEST_F(Argument, ThatDisagreesWithAnotherIsRefusedByName) {
  expectRefusal({x, tensor(out, {2, 2})},
                "N is 3 in 'x' (axis 1 of f32[2, 3]), but 2 in 'y' (axis 1 of f32[2, 2])");
  expectRefusal({x, tensor(out, {2, 3}, TILE_I32)}, "T is f32 in 'x', but i32 in 'y'");
  expectRefusal({tensor(in, {2, 3}, TILE_F16), y}, "T is f16 in 'x', but must be one of f32, i32");
  expectRefusal({x, tensor(out, {6})}, "'y' is f32[6], but must be T[M, N]");
  expectRefusal({x, y, tensor(in, {3})}, "must be T[N + 1], with 4 on axis 0 (N = 3)");
  y.device = TILE_CUDA(0);
  expectRefusal({x, y}, "'y' is on cuda:0, but 'x' is on the CPU");
}

TEST_F(Argument, ScalarMustFitAndMeetTheRequirements) {
  auto factor = [&](tile_arg value) { return Arguments{x, y, tile_arg_named("factor", value)}; };
  expectRefusal(factor(tile_arg_int(256)), "'factor' is u8, which cannot hold 256");
  expectRefusal(factor(tile_arg_int(-1)), "cannot hold -1");
  expectRefusal(factor(tile_arg_float(1.5)), "cannot hold 1.5");
  expectRefusal(factor(tile_arg_int(0)), "error: scale requires factor > 0, which is false "
                                         "(factor = 0)");
}

TEST_F(Argument, TensorMustBeWellFormed) {
  auto changed = [&](auto change) {
    tile_arg bad = y;
    change(bad);
    return Arguments{x, bad};
  };
  const int64_t broadcast[] = {0, 1};
  const int64_t huge[] = {INT64_MAX, INT64_MIN};
  expectRefusal(changed([&](tile_arg &a) { a.strides = broadcast; }), "overlaps itself");
  expectRefusal(changed([&](tile_arg &a) { a.strides = huge; }), "reaches outside all memory");
  expectRefusal(changed([](tile_arg &a) { a.data = nullptr; }), "'y' has NULL data");
  expectRefusal(changed([](tile_arg &a) { a.shape = nullptr; }), "NULL shape");
  expectRefusal(changed([](tile_arg &a) { a.rank = 7; }), "has rank 7");
  expectRefusal(changed([](tile_arg &a) { a.dtype.lanes = 4; }), "4 lanes");
  expectRefusal(changed([](tile_arg &a) { a.device.type = 8; }), "neither CPU nor CUDA");
  expectRefusal(changed([](tile_arg &a) { a.kind = 99; }), "unknown kind 99");
  expectRefusal(changed([](tile_arg &a) { a.reserved = 5; }), "which must be 0");
  expectRefusal(changed([](tile_arg &a) { a.struct_size = 0; }), "struct_size of argument 2");
  expectRefusal({x, tensor(reinterpret_cast<char *>(out) + 1, {2, 3})}, "not aligned");
  expectRefusal({x, tensor(out, {2, -3})}, "has the extent -3");
}

TEST_F(Argument, StructOfALaterVersionIsReadUnlessItUsesANewField) {
  struct Later {
    tile_arg arg;
    uint64_t added;
  } args[] = {{x, 0}, {y, 0}};
  args[0].arg.struct_size = args[1].arg.struct_size = sizeof(Later);
  EXPECT_THAT(resultOf(tile_launch(scale.handle.get(), &args[0].arg, 2, nullptr)), Succeeds());
  EXPECT_EQ(out[5], 12);
  args[1].added = 1;
  EXPECT_THAT(resultOf(tile_launch(scale.handle.get(), &args[0].arg, 2, nullptr)),
              Fails(TILE_ERROR_ARGUMENT, "this older library lacks"));
}

TEST_F(Argument, PinsBindNamesOfEveryKind) {
  Kernel pinned = scale.with({"negate=true", "factor=5", "B=2", "T=f32", "M=2", "warps=4"});
  ASSERT_THAT(pinned.launch({x, y}), Succeeds());
  EXPECT_EQ(out[5], -30);
  EXPECT_EQ(pinned.config({x, y}), "B=2 warps=4");
  EXPECT_THAT(pinned.with({"M=1"}).launch({x, y}),
              Fails(TILE_ERROR_ARGUMENT, "M is 1 by its pin, but 2 in 'x'"));
  EXPECT_THAT(pinned.with({"T=i32"}).launch({x, y}),
              Fails(TILE_ERROR_ARGUMENT, "T is i32 by its pin, but f32 in 'x'"));
  EXPECT_THAT(pinned.launch({x, y, tile_arg_named("factor", tile_arg_int(2))}),
              Fails(TILE_ERROR_ARGUMENT, "'factor' is 2, but pinned to 5"));
}

TEST_F(Argument, WrongPinIsRefused) {
  for (auto [pin, text] : {std::pair{"BM=1", "no 'BM' to pin; there are T, factor, negate, M"},
                           {"B", "not of the form NAME=VALUE"},
                           {"B=big", "B needs a number"},
                           {"B=1.5", "cannot hold 1.5"},
                           {"T=float", "T needs a type"},
                           {"x=1", "'x' is a tensor"},
                           {"M=-1", "M cannot be -1"}})
    EXPECT_THAT(scale.tryPins({pin}), Fails(TILE_ERROR_ARGUMENT, text));
}

TEST_F(Argument, SignatureCanBeListedAndOutputsSized) {
  ASSERT_EQ(tile_kernel_parameter_count(scale.handle.get()), 5);
  tile_parameter bias{sizeof bias};
  require(tile_kernel_parameter(scale.handle.get(), 2, &bias));
  EXPECT_STREQ(bias.name, "bias");
  EXPECT_STREQ(bias.type, "T[N + 1]");
  EXPECT_EQ(bias.kind, TILE_PARAMETER_TENSOR);
  EXPECT_EQ(bias.flags, TILE_PARAMETER_READ | TILE_PARAMETER_OPTIONAL);

  tile_dtype dtype;
  int64_t shape[2];
  x.dtype = TILE_I32;
  require(tile_kernel_infer(scale.handle.get(), &x, 1, 1, &dtype, shape));
  EXPECT_EQ(dtype.code, TILE_DTYPE_INT);
  EXPECT_THAT(shape, ElementsAre(2, 3));
  EXPECT_THAT(resultOf(tile_kernel_infer(scale.handle.get(), nullptr, 0, 1, &dtype, shape)),
              Fails(TILE_ERROR_ARGUMENT, "no argument or pin gives M"));
}

TEST_F(Argument, NullIsRefusedEverywhere) {
  tile_module *module = nullptr;
  tile_kernel *kernel = nullptr;
  for (tile_status status :
       {tile_context_create(nullptr, nullptr), tile_module_load(nullptr, "a.tile", &module),
        tile_module_load(session.context, nullptr, &module),
        tile_module_from_source(session.context, nullptr, 3, nullptr, &module),
        tile_module_kernel(nullptr, "k", &kernel), tile_kernel_with(nullptr, nullptr, &kernel),
        tile_launch(nullptr, &x, 1, nullptr), tile_launch(scale.handle.get(), nullptr, 2, nullptr),
        tile_kernel_parameter(scale.handle.get(), 0, nullptr),
        tile_context_counter(session.context, "compiles", nullptr)})
    EXPECT_EQ(status, TILE_ERROR_ARGUMENT);
  tile_kernel_destroy(kernel);
  tile_module_destroy(module);
  tile_context_destroy(nullptr);
}

TEST_F(Argument, WrongSourceNamesItsPlace) {
  tile_module *module = nullptr;
  auto load = [&](const fs::path &path) {
    return resultOf(tile_module_load(session.context, path.c_str(), &module));
  };
  EXPECT_THAT(load(write("a.tile", "kernel k(out y: f32[]) {\n  y[] = * 2\n}")),
              Fails(TILE_ERROR_SOURCE, "a.tile:2:9: error:"));
  EXPECT_THAT(load(write("b.tile", "\nimport \"gone.tile\"\n")),
              Fails(TILE_ERROR_SOURCE, "error: cannot find 'gone.tile'"));
  EXPECT_THAT(tile_last_error(), HasSubstr("b.tile:2:"));
  EXPECT_THAT(load(folder / "c.tile"), Fails(TILE_ERROR_NOT_FOUND, "No such file"));
  EXPECT_THAT(load(folder), Fails(TILE_ERROR_NOT_FOUND, "Is a directory"));
  EXPECT_THAT(load("/dev/zero"), Fails(TILE_ERROR_NOT_FOUND, "File too large"));
}

TEST_F(Argument, WrongSettingIsNamed) {
  for (const char *name : {"TILE_TUNE", "TILE_CACHE_SIZE", "TILE_TUNE_MS", "TILE_LOG"}) {
    setVariable(name, "12 monkeys");
    tile_context *context = nullptr;
    EXPECT_THAT(resultOf(tile_context_create(nullptr, &context)), Fails(TILE_ERROR_ARGUMENT, name));
    setVariable(name, nullptr);
  }
}

} // namespace
} // namespace tile::test
