// The runtime inside someone else's process: threads, contexts, forks and missing parts.
#include "tests/unit/runtime/Harness.h"

#include <latch>
#include <sys/wait.h>
#include <thread>

namespace tile::test {
namespace {

using testing::ExitedWithCode;

using Guest = GpuTest;

CUcontext currentContext() {
  CUcontext context = nullptr;
  require(cuCtxGetCurrent(&context));
  return context;
}

size_t threadCount() {
  return std::distance(fs::directory_iterator("/proc/self/task"), fs::directory_iterator());
}

TEST_F(Guest, SixteenThreadsOnAColdKernelSearchOnce) {
  Session session(options());
  Kernel kernel = session.kernel(incrementSource);
  std::list<Buffer> buffers;
  std::vector<std::thread> threads;
  threads.reserve(16);
  std::latch ready(16);
  for (int i = 0; i < 16; ++i)
    threads.emplace_back([&, stream = newStream(), x = tile_arg(buffers.emplace_back(1000, 1))] {
      ready.arrive_and_wait();
      EXPECT_THAT(kernel.launch({x}, stream), Succeeds());
      EXPECT_EQ(currentContext(), nullptr);
    });
  for (std::thread &thread : threads)
    thread.join();
  for (const Buffer &x : buffers)
    EXPECT_THAT(x.read(), Each(2));
  EXPECT_EQ(session["searches"], 1);
  EXPECT_EQ(session["compiles"], entries("code").size());
  EXPECT_EQ(session["miss_first"], 1);
}

TEST_F(Guest, StreamOfAnotherContextLeavesTheCurrentOne) {
  Session session(options());
  Kernel kernel = session.kernel(incrementSource);
  CUcontext owner = currentContext();
  CUstream stream = newStream();
  Buffer x(1000, 1);
  CUcontext other = newCudaContext();
  ASSERT_THAT(kernel.launch({x}, stream), Succeeds());
  EXPECT_EQ(currentContext(), other);

  tile_arg elsewhere = x;
  elsewhere.device.id = 1;
  EXPECT_THAT(kernel.launch({elsewhere}, stream),
              Fails(TILE_ERROR_ARGUMENT, "on cuda:1, but the stream belongs to cuda:0"));
  EXPECT_THAT(kernel.launch({elsewhere}), Fails(TILE_ERROR_ARGUMENT, "there is no cuda:1"));
  EXPECT_EQ(currentContext(), other);
  require(cuCtxSetCurrent(owner));
  EXPECT_THAT(x.read(), Each(2));
}

TEST_F(Guest, ThreadWithNoContextGetsThePrimaryOne) {
  CUcontext primary = nullptr;
  require(cuDevicePrimaryCtxRetain(&primary, 0));
  require(cuCtxSetCurrent(primary));
  Session session(options());
  Buffer x(1000, 1);
  std::thread([&] {
    EXPECT_THAT(session.kernel(incrementSource).launch({x}), Succeeds());
    EXPECT_EQ(currentContext(), nullptr);
  }).join();
  EXPECT_THAT(x.read(), Each(2));
}

TEST_F(Guest, NewContextAfterADestroyedOneLoadsItsOwnCode) {
  Session session(options(TILE_POLICY_NO_TUNE));
  Kernel kernel = session.kernel(incrementSource);
  for (int round = 0; round < 3; ++round) {
    CUcontext context = newCudaContext();
    {
      Buffer x(100, 1);
      ASSERT_THAT(kernel.launch({x}), Succeeds());
      EXPECT_THAT(x.read(), Each(2));
    }
    require(cuCtxDestroy(context));
  }
  EXPECT_EQ(session["compiles"], 1);
}

TEST_F(Guest, MakesNoCudaCallBeforeALaunchAndKeepsNoThread) {
  Buffer x(1000, 1);
  std::thread([] {}).join(); // A sanitizer starts a thread of its own with the first one.
  size_t threads = threadCount();
  tileFakeResetCounters();
  Session session(options());
  Kernel kernel = session.kernel(incrementSource).with({"warps=4"});
  EXPECT_EQ(driverCounters().calls, 0);
  ASSERT_THAT(kernel.launch({x}), Succeeds());
  // The kernel lists a thread for a moment after its join has returned.
  for (int wait = 0; wait < 1000 && threadCount() > threads; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_LE(threadCount(), threads);
}

/// Each of these runs in a new process, since the driver is opened once.
class GuestDeathTest : public ColdTest {
protected:
  Result launchOnGpu(const Kernel &kernel, CUdeviceptr address = 256) {
    const int64_t shape[] = {4};
    return kernel.launch({tile_arg_tensor(reinterpret_cast<void *>(address), TILE_I32, TILE_CUDA(0),
                                          1, shape, nullptr)});
  }

  Result launchForReal(const Kernel &kernel) {
    CUcontext context = nullptr;
    require(cuInit(0));
    require(cuCtxCreate(&context, nullptr, 0, 0));
    Buffer x(4, 1);
    Result result = launchOnGpu(kernel, x.address);
    return result.status || x.read()[3] == 2 ? result : Result{-1, "wrong values"};
  }

  [[noreturn]] void exitWith(const Result &result) {
    std::cerr << result;
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    _exit(result.status);
  }

  [[noreturn]] void exitFromChild(const std::function<Result()> &work) {
    if (fork() == 0)
      exitWith(work());
    int status = 0;
    wait(&status);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 99);
  }

  Session session{options(TILE_POLICY_NO_TUNE)};
  Kernel kernel = session.kernel(incrementSource);
};

TEST_F(GuestDeathTest, MissingDriverIsNamed) {
  setVariable("TILE_CUDA_DRIVER", "libno-such-driver.so");
  EXPECT_EXIT(exitWith(launchOnGpu(kernel)), ExitedWithCode(TILE_ERROR_DRIVER),
              "cannot load the CUDA driver: libno-such-driver.so");
}

TEST_F(GuestDeathTest, MissingGpuIsNamed) {
  setVariable("TILE_FAKE_ARCH", "0");
  EXPECT_EXIT(exitWith(launchOnGpu(kernel)), ExitedWithCode(TILE_ERROR_DRIVER),
              "CUDA_ERROR_NO_DEVICE");
}

TEST_F(GuestDeathTest, OldDriverIsNamedWithBothVersions) {
  setVariable("TILE_FAKE_DRIVER_VERSION", "11080");
  EXPECT_EXIT(exitWith(launchOnGpu(kernel)), ExitedWithCode(TILE_ERROR_DRIVER),
              "supports CUDA 11.8, but CUDA 12.0 or later is needed");
}

TEST_F(GuestDeathTest, DriverTooOldForThePtxIsNamedWithBothVersions) {
  setVariable("TILE_FAKE_DRIVER_VERSION", "12000");
  EXPECT_EXIT(exitWith(launchForReal(kernel)), ExitedWithCode(TILE_ERROR_DRIVER),
              "supports CUDA 12.0, but CUDA 12.[1-9] or later is needed");
}

TEST_F(GuestDeathTest, ChildOfAForkAfterCompilingLaunches) {
  EXPECT_EXIT(exitFromChild([&] { return launchForReal(kernel); }), ExitedWithCode(TILE_OK), "");
}

TEST_F(GuestDeathTest, ChildOfAForkAfterALaunchGetsAClearError) {
  auto launchThenFork = [&] {
    require(launchForReal(kernel).status);
    exitFromChild([&] { return launchOnGpu(kernel); });
  };
  EXPECT_EXIT(launchThenFork(), ExitedWithCode(TILE_ERROR_DRIVER), "child of a fork");
}

} // namespace
} // namespace tile::test
