// Kernel launches, their limits, and occupancy.
#include "tests/driver/Driver.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

using namespace tile::sim;

namespace {
/// A checked launch, which holds no pointer into the caller's memory.
struct PendingLaunch {
  static constexpr size_t maxParameterBytes = 4096;

  CUfunction function;
  CUcontext context;
  Launch launch;
  /// Inline, so that a test can count the allocations that its own launch path makes.
  alignas(64) std::array<uint8_t, maxParameterBytes> parameters;

  void operator()() const;
};
} // namespace

/// As on a real device, the launch call succeeds and later calls report the fault.
static void recordFault(CUcontext context, const std::string &message) {
  std::fprintf(stderr, "tile-fake-cuda: %s\n", message.c_str());
  driver().lastFault = message;
  context->stickyError = CUDA_ERROR_LAUNCH_FAILED;
}

void PendingLaunch::operator()() const {
  Driver &state = driver();
  if (!state.contexts.contains(context) || context->stickyError != CUDA_SUCCESS)
    return;
  if (!state.functions.contains(function))
    return recordFault(context, "a graph launches a kernel whose module was unloaded");
  const Kernel &kernel = *function->kernel;
  ++state.counters.launches;
  state.counters.dependentLaunches += launch.dependent;

  Launch bound = launch;
  bound.parameters = {parameters.data(), kernel.parameterBytes};
  bound.smCount = state.settings.smCount;
  bound.checkRaces = state.settings.checkRaces;
  uint64_t cycles = launch.grid.count() * launch.block.count() / 32;
  try {
    if (state.settings.execute)
      cycles = run(kernel, bound, state.memory);
  } catch (const Error &error) {
    return recordFault(context, error.what());
  }

  constexpr uint64_t overheadNanoseconds = 2000;
  TileFakeLaunch report = {kernel.name.c_str(),
                           function->module->ptx.c_str(),
                           {launch.grid.x, launch.grid.y, launch.grid.z},
                           {launch.block.x, launch.block.y, launch.block.z},
                           {launch.cluster.x, launch.cluster.y, launch.cluster.z},
                           launch.dynamicSharedBytes,
                           launch.dependent,
                           parameters.data(),
                           kernel.parameterBytes,
                           overheadNanoseconds + cycles};
  if (state.launchHook)
    state.launchHook(&report, state.launchHookUser);
  state.nanoseconds += report.nanoseconds;
}

static const CUlaunchAttributeValue *findAttribute(const CUlaunchConfig &config,
                                                   CUlaunchAttributeID id) {
  require(config.attrs || !config.numAttrs, "the attributes are null");
  for (const CUlaunchAttribute &attribute : std::span(config.attrs, config.numAttrs))
    if (attribute.id == id)
      return &attribute.value;
  return nullptr;
}

static Dim3 checkedCluster(const CUfunc_st &function, const CUlaunchConfig &config) {
  const LaunchBounds &bounds = function.kernel->bounds;
  std::optional<Dim3> cluster = bounds.requiredCluster;
  if (const auto *value = findAttribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)) {
    require(driver().settings.architecture->hasClusters(), "the device has no clusters",
            CUDA_ERROR_NOT_SUPPORTED);
    Dim3 given = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    require(!cluster || *cluster == given,
            "the cluster differs from the kernel's .reqnctapercluster",
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
    cluster = given;
  }
  require(cluster || !bounds.explicitCluster, "the kernel needs a cluster size",
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  uint64_t size = cluster.value_or(Dim3{}).count();
  require(size >= 1 && size <= (function.nonPortableCluster ? 16 : 8),
          "a cluster has 1 to 8 blocks, or 16 after opting in", CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return cluster.value_or(Dim3{});
}

static Launch checkedLaunch(const CUfunc_st &function, const CUlaunchConfig &config) {
  const Kernel &kernel = *function.kernel;
  Dim3 grid = {config.gridDimX, config.gridDimY, config.gridDimZ};
  Dim3 block = {config.blockDimX, config.blockDimY, config.blockDimZ};
  require(grid.x && grid.y && grid.z && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535,
          "the grid is empty or too large");
  require(block.x <= 1024 && block.y <= 1024 && block.z <= 64 && block.count() &&
              block.count() <= 1024,
          "the block is empty or too large");
  require(kernel.bounds.requiredThreads.value_or(block) == block,
          "the block differs from the kernel's .reqntid");
  require(block.count() <= maxThreadsPerBlock(kernel), "the kernel allows fewer threads",
          kernel.bounds.maxThreads ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(config.sharedMemBytes <= unsigned(function.maxDynamicSharedBytes),
          "the dynamic shared memory exceeds CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES");
  Dim3 cluster = checkedCluster(function, config);
  require(grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
          "the grid is not a multiple of the cluster", CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return {grid, block, cluster, config.sharedMemBytes};
}

static void packParameters(const Kernel &kernel, void **pointers, void **extra, uint8_t *packed) {
  require(kernel.parameterBytes <= PendingLaunch::maxParameterBytes,
          "the fake driver passes at most 4096 bytes of parameters", CUDA_ERROR_NOT_SUPPORTED);
  require(!pointers || !extra, "parameters are given both as pointers and as a buffer");
  if (extra) {
    const void *buffer = nullptr;
    size_t size = 0;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
        buffer = extra[1];
      else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
        size = *static_cast<size_t *>(extra[1]);
    }
    require(size == kernel.parameterBytes && (buffer || !size),
            "the parameter buffer's size differs from the kernel's",
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    std::copy_n(static_cast<const uint8_t *>(buffer), size, packed);
    return;
  }
  std::memset(packed, 0, kernel.parameterBytes);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    require(pointers && pointers[i], "a parameter is missing");
    std::memcpy(packed + kernel.parameters[i].offset, pointers[i], kernel.parameters[i].size);
  }
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction handle, void **parameters,
                          void **extra) {
  return apiCall([&](Driver &state) {
    require(config, "the configuration is null");
    CUcontext current = currentContext();
    CUstream_st &stream = resolveStream(config->hStream);
    const CUfunc_st &function = state.functions[handle];
    require(function.module->context == current && stream.context == current,
            "the function and the stream must belong to the current context",
            CUDA_ERROR_INVALID_HANDLE);
    PendingLaunch pending;
    pending.function = handle;
    pending.context = current;
    pending.launch = checkedLaunch(function, *config);
    const auto *dependent =
        findAttribute(*config, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    pending.launch.dependent = dependent && dependent->programmaticStreamSerializationAllowed;
    packParameters(*function.kernel, parameters, extra, pending.parameters.data());
    enqueue(stream, pending);
  });
}

static int blocksPerSm(const CUfunc_st &function, int threads, size_t dynamicSharedBytes) {
  const Architecture &architecture = *driver().settings.architecture;
  const Kernel &kernel = *function.kernel;
  require(threads > 0, "the block is empty");
  if (threads > maxThreadsPerBlock(kernel) ||
      dynamicSharedBytes > size_t(function.maxDynamicSharedBytes))
    return 0;
  threads = (threads + 31) / 32 * 32;
  int shared =
      int(dynamicSharedBytes + kernel.staticSharedBytes) + Architecture::reservedSharedBytes;
  return std::min({architecture.blocksPerSm, architecture.threadsPerSm / threads,
                   architecture.sharedBytesPerSm / shared,
                   65536 / (threads * ((registersPerThread(kernel) + 7) / 8 * 8))});
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t sharedBytes) {
  return apiCall([&](Driver &state) {
    output(blocks) = blocksPerSm(state.functions[function], threads, sharedBytes);
  });
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction handle,
                                      const CUlaunchConfig *config) {
  return apiCall([&](Driver &state) {
    require(config, "the configuration is null");
    const CUfunc_st &function = state.functions[handle];
    Launch launch = checkedLaunch(function, *config);
    int blocks = blocksPerSm(function, int(launch.block.count()), launch.dynamicSharedBytes);
    // Any legal cluster fits on a real device, however few SMs this one claims.
    int fitting = blocks * state.settings.smCount / int(launch.cluster.count());
    output(clusters) = blocks ? std::max(fitting, 1) : 0;
  });
}
