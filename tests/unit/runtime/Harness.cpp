#include "tests/unit/runtime/Harness.h"

#include "runtime/support/Installation.h"

#include <fstream>

namespace tile::test {

// The bound changes no result, but shows in the PTX which candidate it is.
const char *const incrementSource = R"(
kernel increment(inout x: T[N])
  tune B in (128, 256, 512)
  grid n in tiles(N, B)
{
  x[n] = minimum(x[n] + 1, T(7000000 + B))
})";

Result resultOf(tile_status status) { return {status, status ? tile_last_error() : ""}; }

std::ostream &operator<<(std::ostream &out, const Result &result) {
  return out << tile_status_name(result.status) << ' ' << result.message;
}

void require(tile_status status) {
  if (status != TILE_OK)
    throw std::runtime_error(tile_last_error());
}

void require(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error("CUDA error " + std::to_string(result) + ": " + tileFakeLastFault());
}

Result Kernel::launch(const Arguments &args, CUstream stream) const {
  return resultOf(tile_launch(handle.get(), args.data(), args.size(), stream));
}

std::string Kernel::config(const Arguments &args) const {
  const char *text = nullptr;
  require(tile_kernel_config(handle.get(), args.data(), args.size(), nullptr, &text));
  return text;
}

Result Kernel::tryPins(const std::vector<const char *> &pins) const {
  tile_kernel_options options{sizeof options, pins.data(), pins.size()};
  tile_kernel *derived = nullptr;
  Result result = resultOf(tile_kernel_with(handle.get(), &options, &derived));
  tile_kernel_destroy(derived);
  return result;
}

Kernel Kernel::with(const std::vector<const char *> &pins, tile_policy policy) const {
  tile_kernel_options options{sizeof options, pins.data(), pins.size(), policy};
  tile_kernel *derived = nullptr;
  require(tile_kernel_with(handle.get(), &options, &derived));
  return Kernel(derived);
}

Session::Session(tile_context_options options) {
  options.log_user = this;
  options.log = [](void *user, tile_log_level level, const char *message) {
    auto &session = *static_cast<Session *>(user);
    std::lock_guard lock(session.mutex);
    (level == TILE_LOG_WARNING ? session.warnings : session.infos).emplace_back(message);
  };
  require(tile_context_create(&options, &context));
}

namespace {

Kernel takeKernel(tile_module *module, const char *name) {
  tile_kernel *handle = nullptr;
  tile_status status = tile_module_kernel(module, name, &handle);
  tile_module_destroy(module);
  require(status);
  return Kernel(handle);
}

} // namespace

Kernel Session::kernel(const std::string &source, const char *name) const {
  tile_module *module = nullptr;
  require(tile_module_from_source(context, source.data(), source.size(), "test.tile", &module));
  return takeKernel(module, name);
}

Kernel Session::load(const fs::path &path) const {
  tile_module *module = nullptr;
  require(tile_module_load(context, path.c_str(), &module));
  return takeKernel(module, nullptr);
}

uint64_t Session::operator[](const char *counter) const {
  uint64_t value = 0;
  require(tile_context_counter(context, counter, &value));
  return value;
}

Buffer::Buffer(const std::vector<int32_t> &values) : count(values.size()) {
  require(cuMemAlloc(&address, count * 4));
  require(cuMemcpyHtoD(address, values.data(), count * 4));
}

std::vector<int32_t> Buffer::read() const {
  std::vector<int32_t> values(count);
  require(cuCtxSynchronize());
  require(cuMemcpyDtoH(values.data(), address, count * 4));
  return values;
}

tile_arg Buffer::view(std::vector<int64_t> shape, std::vector<int64_t> strides, int64_t offset) {
  const int64_t *steps = strides.empty() ? nullptr : lists.emplace_back(std::move(strides)).data();
  const std::vector<int64_t> &extents = lists.emplace_back(std::move(shape));
  return tile_arg_tensor(reinterpret_cast<void *>(address + offset * dtype.bits / 8), dtype,
                         TILE_CUDA(0), extents.size(), extents.data(), steps);
}

ColdTest::ColdTest() {
  // A death test then starts a new process, in which the runtime has not yet seen a driver.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::string name = fs::temp_directory_path() / "tilec-test-XXXXXX";
  folder = mkdtemp(name.data());
  cache = folder / "cache";
  setVariable("TILE_CUDA_DRIVER", (rt::libraryFolder() + "libtile-fake-cuda.so").c_str());
  setVariable("TILE_ASSEMBLER", "driver");
}

ColdTest::~ColdTest() {
  tileFakeSetLaunchHook(nullptr, nullptr);
  // The first that was saved of each variable is put back last.
  for (const auto &[name, value] : std::vector(savedVariables.rbegin(), savedVariables.rend()))
    setVariable(name.c_str(), value ? value->c_str() : nullptr);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

tile_context_options ColdTest::options(tile_policy policy) const {
  return {.struct_size = sizeof(tile_context_options),
          .cache_dir = cache.c_str(),
          .tune_milliseconds = 1'000'000,
          .policy = policy};
}

void ColdTest::setVariable(const char *name, const char *value) {
  const char *old = std::getenv(name);
  savedVariables.emplace_back(name, old ? std::optional<std::string>(old) : std::nullopt);
  if (value)
    setenv(name, value, 1);
  else
    unsetenv(name);
  tileFakeReloadSettings();
}

fs::path ColdTest::write(const std::string &name, const std::string &text) const {
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
  return folder / name;
}

std::vector<fs::path> ColdTest::entries(const std::string &kind) const {
  std::vector<fs::path> paths;
  for (const fs::directory_entry &file : fs::recursive_directory_iterator(cache))
    if (file.is_regular_file() && file.path().filename().string().starts_with(kind))
      paths.push_back(file.path());
  return paths;
}

CUcontext GpuTest::newCudaContext() {
  CUcontext context = nullptr;
  require(cuInit(0));
  require(cuCtxCreate(&context, nullptr, 0, 0));
  tileFakeResetCounters();
  return context;
}

TileFakeCounters GpuTest::driverCounters() {
  TileFakeCounters counters;
  tileFakeGetCounters(&counters);
  return counters;
}

void GpuTest::favour(const char *mark) {
  auto hook = [](TileFakeLaunch *launch, void *text) {
    launch->nanoseconds = std::strstr(launch->ptx, static_cast<char *>(text)) ? 10'000 : 100'000;
  };
  tileFakeSetLaunchHook(hook, const_cast<char *>(mark));
}

CUgraphExec capture(CUstream stream, const std::function<void()> &enqueue) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  require(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  enqueue();
  require(cuStreamEndCapture(stream, &graph));
  require(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

CUstream newStream() {
  CUstream stream = nullptr;
  require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

} // namespace tile::test
