// Drives the C interface on the fake driver, with the real compiler.
#pragma once

#include "tests/driver/Control.h"
#include "tile/tile.h"

#include <cuda.h>
#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>
#include <list>
#include <mutex>

namespace tile::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// `x += 1`, with three candidates.
extern const char *const incrementSource;

struct Result {
  tile_status status;
  std::string message;
};
Result resultOf(tile_status status);
std::ostream &operator<<(std::ostream &out, const Result &result);

MATCHER(Succeeds, "") { return arg.status == TILE_OK; }
MATCHER_P2(Fails, status, text, "") {
  return arg.status == status && arg.message.find(text) != std::string::npos;
}

/// Throws for a failure, which fails the test.
void require(tile_status status);
void require(CUresult result);

using Arguments = std::vector<tile_arg>;

class Kernel {
public:
  explicit Kernel(tile_kernel *handle) : handle(handle, tile_kernel_destroy) {}

  Result launch(const Arguments &args, CUstream stream = nullptr) const;
  std::string config(const Arguments &args) const;
  Result tryPins(const std::vector<const char *> &pins) const;
  Kernel with(const std::vector<const char *> &pins, tile_policy policy = 0) const;

  std::shared_ptr<tile_kernel> handle;
};

/// A context, as one run of a program has. It keeps what is logged.
class Session {
public:
  explicit Session(tile_context_options options);
  ~Session() { tile_context_destroy(context); }

  Kernel kernel(const std::string &source, const char *name = nullptr) const;
  Kernel load(const fs::path &path) const;
  uint64_t operator[](const char *counter) const;

  tile_context *context = nullptr;
  std::vector<std::string> warnings;
  std::vector<std::string> infos;

private:
  std::mutex mutex;
};

/// Of i32, unless `dtype` is changed.
class Buffer {
public:
  explicit Buffer(const std::vector<int32_t> &values);
  Buffer(size_t count, int32_t value) : Buffer(std::vector<int32_t>(count, value)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { cuMemFree(address); }

  std::vector<int32_t> read() const;
  /// The buffer keeps the shape and strides that the argument points to.
  tile_arg view(std::vector<int64_t> shape, std::vector<int64_t> strides = {}, int64_t offset = 0);
  operator tile_arg() { return view({static_cast<int64_t>(count)}); }

  CUdeviceptr address = 0;
  size_t count;
  tile_dtype dtype = TILE_I32;

private:
  std::list<std::vector<int64_t>> lists;
};

/// Points the runtime at the fake driver, and gives each test a folder. It makes no CUDA call.
class ColdTest : public testing::Test {
protected:
  ColdTest();
  ~ColdTest() override;

  /// Options for a session that caches in this test's folder, and has time to try every candidate.
  tile_context_options options(tile_policy policy = TILE_POLICY_TUNE) const;
  /// Until the test ends. A null value unsets.
  void setVariable(const char *name, const char *value);
  fs::path write(const std::string &name, const std::string &text) const;
  /// The cache's files whose names start with `kind`.
  std::vector<fs::path> entries(const std::string &kind) const;

  fs::path folder;
  std::string cache;

private:
  std::vector<std::pair<std::string, std::optional<std::string>>> savedVariables;
};

/// Has a new CUDA context, which is current.
class GpuTest : public ColdTest {
protected:
  GpuTest() { newCudaContext(); }

  /// The runtime looks at a GPU once for each context, so changed fake settings need a new one.
  static CUcontext newCudaContext();
  static TileFakeCounters driverCounters();
  /// Kernels whose PTX holds `mark` seem ten times as fast as the others.
  static void favour(const char *mark);
};

/// Records what `enqueue` puts on `stream`.
CUgraphExec capture(CUstream stream, const std::function<void()> &enqueue);
CUstream newStream();

} // namespace tile::test
