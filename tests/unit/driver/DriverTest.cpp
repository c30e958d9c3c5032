// The fake driver, through the CUDA Driver API.
#include "tests/driver/Control.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

#define EXPECT_OK(call) EXPECT_EQ(call, CUDA_SUCCESS) << tileFakeLastFault()

std::string addKernel(const std::string &directives = "", const std::string &target = "sm_90") {
  return ".version 8.4\n.target " + target + R"(
    .address_size 64
    .visible .entry add(.param .u8 amount, .param .u64 data) )" +
         directives + R"( {
      .reg .b32 %r<2>;  .reg .b64 %rd<1>;
      ld.param.u8 %r0, [amount];  ld.param.u64 %rd0, [data];  mov.u32 %r1, %tid.x;
      mad.wide.u32 %rd0, %r1, 4, %rd0;  red.global.add.u32 [%rd0], %r0;
      ret;
    })";
}

class FakeDriver : public testing::Test {
protected:
  void SetUp() override {
    resetSettings();
    EXPECT_OK(cuInit(0));
    EXPECT_OK(cuDevicePrimaryCtxRetain(&context, 0));
    EXPECT_OK(cuCtxPushCurrent(context));
    EXPECT_OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    EXPECT_OK(cuMemAlloc(&data, 128));
    EXPECT_OK(cuMemsetD32(data, 0, 32));
    EXPECT_OK(load(addKernel()));
    config = {1, 1, 1, 32, 1, 1, 0, stream};
    tileFakeResetCounters();
  }

  void TearDown() override {
    EXPECT_OK(cuStreamDestroy(stream));
    EXPECT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_OK(cuDevicePrimaryCtxRelease(0));
    EXPECT_EQ(counters().bytesInUse, 0);
  }

  static void resetSettings() {
    for (const char *name : {"TILE_FAKE_ARCH", "TILE_FAKE_SM_COUNT", "TILE_FAKE_DRIVER_VERSION",
                             "TILE_FAKE_MEMORY", "TILE_FAKE_EXECUTE"})
      unsetenv(name);
    tileFakeReloadSettings();
  }
  static void set(const char *name, const char *value) {
    setenv(name, value, 1);
    tileFakeReloadSettings();
  }
  static TileFakeCounters counters() {
    TileFakeCounters result;
    tileFakeGetCounters(&result);
    return result;
  }

  CUresult load(const std::string &image) {
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, reinterpret_cast<void *>(sizeof log)};
    CUresult result = cuModuleLoadDataEx(&module, image.c_str(), 2, options, values);
    return result == CUDA_SUCCESS ? cuModuleGetFunction(&function, module, "add") : result;
  }
  CUresult launch(uint8_t amount = 1) {
    void *parameters[] = {&amount, &data};
    return cuLaunchKernelEx(&config, function, parameters, nullptr);
  }
  uint32_t lastWord() const { return reinterpret_cast<uint32_t *>(data)[31]; }

  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr data = 0;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUlaunchConfig config = {};
  char log[256] = {};
};

TEST_F(FakeDriver, LoadsAndRuns) {
  EXPECT_OK(load(addKernel()));
  EXPECT_OK(launch(5));
  uint32_t words[32];
  EXPECT_OK(cuMemcpyDtoH(words, data, sizeof words));
  EXPECT_EQ(words[31], 5);
  EXPECT_EQ(cuModuleGetFunction(&function, module, "other"), CUDA_ERROR_NOT_FOUND);
  EXPECT_OK(cuModuleUnload(module));
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(FakeDriver, RefusesCodeThatTheDeviceOrDriverCannotRun) {
  EXPECT_EQ(load(addKernel(".nonsense")), CUDA_ERROR_INVALID_PTX);
  EXPECT_NE(std::string(log).find("PTX line 4"), std::string::npos);
  EXPECT_EQ(load("\177ELF"), CUDA_ERROR_INVALID_IMAGE);
  set("TILE_FAKE_ARCH", "100");
  EXPECT_OK(load(addKernel()));
  EXPECT_EQ(load(addKernel("", "sm_90a")), CUDA_ERROR_NO_BINARY_FOR_GPU);
  set("TILE_FAKE_DRIVER_VERSION", "12030");
  EXPECT_EQ(load(addKernel()), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

TEST_F(FakeDriver, EnforcesTheLimitsOfALaunch) {
  config.gridDimY = 65536;
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_VALUE);
  config.gridDimY = 1;
  config.sharedMemBytes = 100 * 1024;
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_VALUE);
  constexpr auto optIn = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  EXPECT_OK(cuFuncSetAttribute(function, optIn, 227 * 1024));
  EXPECT_OK(launch());
  int blocks = 0;
  EXPECT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 32, 100 * 1024));
  EXPECT_EQ(blocks, 2);
  set("TILE_FAKE_ARCH", "86");
  EXPECT_EQ(cuFuncSetAttribute(function, optIn, 100 * 1024), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(load(addKernel(".reqntid 64", "sm_80")));
  config.sharedMemBytes = 0;
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(counters().launches, 1);
}

TEST_F(FakeDriver, AGridIsAMultipleOfItsCluster) {
  CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {2, 1, 1};
  config.attrs = &cluster;
  config.numAttrs = 1;
  config.gridDimX = 3;
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  config.gridDimX = 4;
  EXPECT_OK(launch());
  EXPECT_EQ(lastWord(), 4);
  EXPECT_OK(load(addKernel(".reqnctapercluster 4")));
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_CLUSTER_SIZE);
}

TEST_F(FakeDriver, AFaultIsStickyAndSurfacesInTheNextCall) {
  config.blockDimX = 33;
  testing::internal::CaptureStderr();
  EXPECT_OK(launch());
  EXPECT_NE(testing::internal::GetCapturedStderr().find("thread (32,0,0)"), std::string::npos);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(cuMemsetD8(data, 0, 1), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_NE(std::string(tileFakeLastFault()).find("out of bounds"), std::string::npos);
  const char *name = nullptr;
  EXPECT_OK(cuGetErrorName(cuCtxSynchronize(), &name));
  EXPECT_STREQ(name, "CUDA_ERROR_LAUNCH_FAILED");
  tileFakeClearError();
  EXPECT_OK(cuCtxSynchronize());
}

TEST_F(FakeDriver, TracksAllocations) {
  EXPECT_EQ(data % 256, 0);
  EXPECT_EQ(cuMemsetD8(data + 1, 0, 128), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFree(data + 4), CUDA_ERROR_INVALID_VALUE);
  CUdeviceptr start = 0, more = 0;
  EXPECT_OK(cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, data + 100));
  EXPECT_EQ(start, data);
  EXPECT_EQ(cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, data + 128),
            CUDA_ERROR_INVALID_VALUE);
  set("TILE_FAKE_MEMORY", "1K");
  EXPECT_EQ(cuMemAllocAsync(&more, 1024, stream), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_OK(cuMemAllocAsync(&more, 896, stream));
  EXPECT_OK(cuMemFreeAsync(more, stream));
  EXPECT_EQ(counters().peakBytesInUse, 1024);
}

TEST_F(FakeDriver, CopiesAndFillsRows) {
  EXPECT_OK(cuMemsetD2D32(data + 4, 32, 9, 1, 4));
  uint32_t words[4][2] = {};
  CUDA_MEMCPY2D plan = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                        .srcDevice = data,
                        .srcPitch = 32,
                        .dstMemoryType = CU_MEMORYTYPE_HOST,
                        .dstHost = words,
                        .dstPitch = 8,
                        .WidthInBytes = 8,
                        .Height = 4};
  EXPECT_OK(cuMemcpy2DAsync(&plan, stream));
  EXPECT_EQ(words[3][0], 0);
  EXPECT_EQ(words[3][1], 9);
}

TEST_F(FakeDriver, AGraphReplaysItsOwnCopyOfTheParameters) {
  CUgraph graph;
  CUgraphExec executable;
  CUdeviceptr scratch;
  EXPECT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_OK(cuMemAllocAsync(&scratch, 64, stream));
  EXPECT_OK(cuMemsetD8Async(scratch, 0, 64, stream));
  EXPECT_OK(launch(2));
  EXPECT_OK(cuMemFreeAsync(scratch, stream));
  EXPECT_OK(cuStreamEndCapture(stream, &graph));
  EXPECT_EQ(lastWord(), 0);
  EXPECT_OK(cuGraphInstantiate(&executable, graph, 0));
  EXPECT_OK(cuGraphDestroy(graph));
  for (int i = 0; i < 3; ++i)
    EXPECT_OK(cuGraphLaunch(executable, stream));
  EXPECT_EQ(lastWord(), 6);
  EXPECT_OK(cuGraphExecDestroy(executable));
}

TEST_F(FakeDriver, ForbiddenCallsInvalidateACapture) {
  auto during = [&](CUstreamCaptureMode mode, auto call) {
    CUgraph graph = nullptr;
    EXPECT_OK(cuStreamBeginCapture(stream, mode));
    CUresult result = call();
    EXPECT_EQ(cuStreamEndCapture(stream, &graph),
              result == CUDA_SUCCESS ? result : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    return result;
  };
  auto allocate = [] {
    CUdeviceptr more;
    return cuMemAlloc(&more, 4);
  };
  auto allocateRelaxed = [&] {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    CUresult result = allocate();
    cuThreadExchangeStreamCaptureMode(&mode);
    return result;
  };
  constexpr auto global = CU_STREAM_CAPTURE_MODE_GLOBAL, relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
  constexpr auto unsupported = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  EXPECT_EQ(during(global, allocate), unsupported);
  EXPECT_OK(during(global, allocateRelaxed));
  EXPECT_EQ(during(relaxed, [&] { return cuStreamSynchronize(stream); }), unsupported);
  EXPECT_EQ(during(relaxed, [] { return cuCtxSynchronize(); }), unsupported);
  EXPECT_EQ(during(relaxed, [&] { return cuMemsetD8(data, 0, 1); }),
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

TEST_F(FakeDriver, EventsSeeTheSimulatedCostOrTheHooks) {
  auto time = [&] {
    CUevent start, end;
    float milliseconds = 0;
    EXPECT_OK(cuEventCreate(&start, 0));
    EXPECT_OK(cuEventCreate(&end, 0));
    EXPECT_OK(cuEventRecord(start, stream));
    EXPECT_OK(launch());
    EXPECT_OK(cuEventRecord(end, stream));
    EXPECT_OK(cuEventElapsedTime(&milliseconds, start, end));
    return milliseconds;
  };
  float small = time();
  EXPECT_EQ(time(), small);
  config.gridDimX = 100;
  EXPECT_GT(time(), small);
  set("TILE_FAKE_EXECUTE", "0");
  tileFakeSetLaunchHook([](TileFakeLaunch *launch, void *) { launch->nanoseconds = 3'000'000; },
                        nullptr);
  EXPECT_FLOAT_EQ(time(), 3);
  tileFakeSetLaunchHook(nullptr, nullptr);
  EXPECT_EQ(lastWord(), 102);
  EXPECT_EQ(counters().launches, 4);
}

TEST_F(FakeDriver, EachThreadHasItsOwnContextStack) {
  std::vector<std::thread> threads(8);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      EXPECT_EQ(launch(), CUDA_ERROR_INVALID_CONTEXT);
      EXPECT_OK(cuCtxSetCurrent(context));
      for (int i = 0; i < 50; ++i)
        EXPECT_OK(launch());
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(lastWord(), 400);
}

TEST_F(FakeDriver, AFunctionBelongsToOneContext) {
  CUcontext other, found;
  EXPECT_OK(cuCtxCreate(&other, nullptr, 0, 0));
  EXPECT_OK(cuStreamGetCtx(stream, &found));
  EXPECT_EQ(found, context);
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuCtxDestroy(other));
  EXPECT_OK(launch());
}

TEST_F(FakeDriver, IsUnusableInAForkedChild) {
  pid_t child = fork();
  if (child == 0)
    _exit(cuInit(0) == CUDA_ERROR_NOT_INITIALIZED && launch() == CUDA_ERROR_NOT_INITIALIZED ? 0
                                                                                            : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(FakeDriver, ChecksTensorMaps) {
  struct Arguments {
    unsigned rank = 2, shift = 0;
    cuuint64_t extents[2] = {64, 64}, stride = 128;
    cuuint32_t box[2] = {64, 8}, steps[2] = {1, 1};
    CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
    CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  };
  auto encode = [&](const Arguments &given) {
    alignas(128) CUtensorMap map;
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, given.rank,
                                  reinterpret_cast<void *>(data + given.shift), given.extents,
                                  &given.stride, given.box, given.steps,
                                  CU_TENSOR_MAP_INTERLEAVE_NONE, given.swizzle,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, given.fill);
  };
  EXPECT_OK(encode({}));
  for (const Arguments &bad : {Arguments{.rank = 0},
                               {.shift = 8},
                               {.extents = {64, 0}},
                               {.stride = 136},
                               {.box = {4, 8}},
                               {.box = {64, 257}},
                               {.steps = {1, 9}},
                               {.swizzle = CU_TENSOR_MAP_SWIZZLE_64B},
                               {.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA}})
    EXPECT_EQ(encode(bad), CUDA_ERROR_INVALID_VALUE);
  set("TILE_FAKE_ARCH", "89");
  EXPECT_EQ(encode({}), CUDA_ERROR_NOT_SUPPORTED);
}

} // namespace
