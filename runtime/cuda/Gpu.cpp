#include "runtime/cuda/Gpu.h"

#include "protocol/Architecture.h"
#include "runtime/cuda/PtxText.h"

#include <cstdlib>

namespace tile::rt {
namespace {

constexpr int maxGpus = 256;

std::atomic<Gpu *> gpus;
std::atomic<CUcontext> primaryContexts[maxGpus];

/// By id, since the handle of a destroyed context may come back for another.
Gpu *findGpu(CUcontext context) {
  unsigned long long id = 0;
  if (driver().cuCtxGetId(context, &id) != CUDA_SUCCESS)
    return nullptr;
  Gpu *gpu = gpus.load(std::memory_order_acquire);
  while (gpu && gpu->id != id)
    gpu = gpu->next;
  return gpu;
}

/// `context` must be current.
Gpu *addGpu(CUcontext context) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (Gpu *known = findGpu(context))
    return known;
  unsigned long long id = 0;
  TILE_CUDA_CALL(cuCtxGetId, context, &id);
  auto *gpu = new Gpu(context, id);
  gpu->next = gpus;
  gpus = gpu;
  return gpu;
}

CUcontext primaryContext(int ordinal) {
  // After cudaDeviceReset the handle that we hold is dead until it is retained again.
  if (ordinal >= 0 && ordinal < maxGpus)
    if (CUcontext known = primaryContexts[ordinal]; known && findGpu(known))
      return known;
  int count = 0;
  TILE_CUDA_CALL(cuDeviceGetCount, &count);
  if (ordinal < 0 || ordinal >= std::min(count, maxGpus))
    fail(TILE_ERROR_ARGUMENT, "there is no cuda:", ordinal, "; the number of GPUs is ", count);
  CUdevice device = 0;
  CUcontext context = nullptr;
  TILE_CUDA_CALL(cuDeviceGet, &device, ordinal);
  TILE_CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device);
  primaryContexts[ordinal] = context;
  return context;
}

bool isOn(CUcontext current, int ordinal) {
  CUdevice device = 0;
  return current && driver().cuCtxGetDevice(&device) == CUDA_SUCCESS && device == ordinal;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  TILE_CUDA_CALL(cuDeviceGetAttribute, &value, which, device);
  return value;
}

int residentCount(CUfunction function, const Artifact &artifact, int smCount) {
  int count = 0;
  if (artifact.cluster == 1) {
    TILE_CUDA_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, function, artifact.threads,
                   artifact.sharedBytes);
    return count * smCount;
  }
  if (artifact.cluster > 8)
    TILE_CUDA_CALL(cuFuncSetAttribute, function,
                   CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {static_cast<unsigned>(artifact.cluster), 1, 1};
  CUlaunchConfig config{};
  config.gridDimX = artifact.cluster * smCount;
  config.blockDimX = artifact.threads;
  config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
  config.sharedMemBytes = artifact.sharedBytes;
  config.attrs = &cluster;
  config.numAttrs = 1;
  TILE_CUDA_CALL(cuOccupancyMaxActiveClusters, &count, function, &config);
  return count;
}

} // namespace

Gpu::Gpu(CUcontext context, unsigned long long id) : context(context), id(id) {
  TILE_CUDA_CALL(cuCtxGetDevice, &device);
  char name[256] = {};
  TILE_CUDA_CALL(cuDeviceGetName, name, sizeof name - 1, device);
  model = name;
  int major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  int minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  std::optional<Architecture> architecture = architectureFor(major, minor);
  if (!architecture)
    fail(TILE_ERROR_DRIVER, model, " has compute capability ", major, '.', minor,
         ", but 8.0 or later is needed");
  if (const char *wanted = std::getenv("TILE_ARCH"); wanted && *wanted) {
    Architecture chosen = *findArchitecture(targetNamed(wanted).architecture);
    if (chosen.name != architecture->name &&
        !(chosen.portable && chosen.capability < architecture->capability))
      fail(TILE_ERROR_ARGUMENT, "TILE_ARCH is ", wanted, ", whose code ", model, " cannot run");
    architecture = chosen;
  }
  target = targetNamed(architecture->name);
  if (architecture->capability != major * 10 + minor)
    target.machine = cat("sm_", major, minor);
  target.driverVersion = driver().version;
  smCount = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  l2Bytes = attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  maxSharedBytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
}

CUmodule Gpu::loadModule(const Code &code) const {
  const Driver &cuda = driver();
  CUmodule module = nullptr;
  // A cubin from a shared cache may be too new for this driver, which may still take the PTX.
  if (!code.cubin.empty() &&
      cuda.cuModuleLoadDataEx(&module, code.cubin.data(), 0, nullptr, nullptr) == CUDA_SUCCESS)
    return module;

  const std::string &ptx = code.artifact().code;
  std::string log(16384, '\0');
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                            CU_JIT_GENERATE_LINE_INFO};
  void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1),
                    reinterpret_cast<void *>(size_t{hasLineInfo(ptx)})};
  CUresult result =
      cuda.cuModuleLoadDataEx(&module, ptx.c_str(), std::size(options), options, values);
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    fail(TILE_ERROR_DRIVER, "the driver supports CUDA ", cudaVersionText(cuda.version),
         ", but CUDA ", cudaVersionText(cudaVersionFor(ptx)),
         " or later is needed to assemble this kernel. Update the driver, or install a ptxas of "
         "that version.");
  if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND)
    fail(TILE_ERROR_COMPILER, "the driver cannot assemble ", code.artifact().symbol, ": ",
         cuda.describe(result), '\n', trim(log));
  if (result != CUDA_SUCCESS)
    raiseDriverError(result, "cuModuleLoadDataEx");
  return module;
}

LoadedKernel Gpu::load(const Code &code) {
  const Artifact &artifact = code.artifact();
  Digest key = digestOf({artifact.code, cat(artifact.symbol, ' ', artifact.threads, ' ',
                                            artifact.sharedBytes, ' ', artifact.cluster)});
  KeyedMutex::Lock once(loading, key);
  {
    std::lock_guard lock(mutex);
    if (auto found = kernels.find(key); found != kernels.end())
      return found->second;
  }
  if (artifact.sharedBytes > maxSharedBytes)
    fail(TILE_ERROR_DOES_NOT_FIT, artifact.symbol, " needs ", artifact.sharedBytes,
         " bytes of shared memory, but ", model, " has ", maxSharedBytes);
  RelaxedCapture relaxed;
  LoadedKernel kernel;
  TILE_CUDA_CALL(cuModuleGetFunction, &kernel.function, loadModule(code), artifact.symbol.c_str());
  if (artifact.sharedBytes > 0)
    TILE_CUDA_CALL(cuFuncSetAttribute, kernel.function,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, artifact.sharedBytes);
  kernel.resident = residentCount(kernel.function, artifact, smCount);
  std::lock_guard lock(mutex);
  return kernels[key] = kernel;
}

/// The device's own pool gives its memory back at each synchronisation, which would make the next
/// launch slow, and its settings are the host's.
CUmemoryPool Gpu::scratchPool() {
  if (CUmemoryPool known = pool.load(std::memory_order_acquire))
    return known;
  std::lock_guard lock(mutex);
  if (!pool) {
    RelaxedCapture relaxed;
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
    CUmemoryPool created = nullptr;
    TILE_CUDA_CALL(cuMemPoolCreate, &created, &properties);
    cuuint64_t kept = 256 << 20;
    TILE_CUDA_CALL(cuMemPoolSetAttribute, created, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
    pool = created;
  }
  return pool;
}

// Delegation makes the destructor run, and so restore the caller's context, if the body throws.
CurrentGpu::CurrentGpu(int ordinal, CUstream stream) : CurrentGpu() {
  CUcontext current = nullptr;
  TILE_CUDA_CALL(cuCtxGetCurrent, &current);
  CUcontext context = current;
  if (stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD)
    TILE_CUDA_CALL(cuStreamGetCtx, stream, &context);
  else if (!isOn(current, ordinal))
    context = primaryContext(ordinal);
  enter(context, current);
  gpu = findGpu(context);
  if (!gpu)
    gpu = addGpu(context);
  if (gpu->device != ordinal)
    fail(TILE_ERROR_ARGUMENT, "the tensors are on cuda:", ordinal,
         ", but the stream belongs to cuda:", gpu->device);
}

CurrentGpu::CurrentGpu(Gpu &gpu) : gpu(&gpu) { enter(gpu.context, nullptr); }

void CurrentGpu::enter(CUcontext context, CUcontext current) {
  if (context == current)
    return;
  TILE_CUDA_CALL(cuCtxPushCurrent, context);
  pushed = true;
}

CurrentGpu::~CurrentGpu() {
  CUcontext popped = nullptr;
  if (pushed)
    driver().cuCtxPopCurrent(&popped);
}

bool isCapturing(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  TILE_CUDA_CALL(cuStreamIsCapturing, stream, &capture);
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

} // namespace tile::rt
