// Loading, and the attributes of functions.
#include "tests/driver/Driver.h"

#include <algorithm>
#include <cstdio>

using namespace tile::sim;

static std::span<char> findErrorLog(unsigned count, CUjit_option *options, void **values) {
  char *buffer = nullptr;
  size_t size = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      buffer = static_cast<char *>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      size = unsigned(reinterpret_cast<uintptr_t>(values[i]));
  }
  return {buffer, buffer ? size : 0};
}

static std::unique_ptr<Module> compile(std::string_view ptx, std::span<char> errorLog) {
  auto reject = [&](CUresult result, const std::string &reason) {
    if (errorLog.empty())
      std::fprintf(stderr, "tile-fake-cuda: %s\n", reason.c_str());
    else
      std::snprintf(errorLog.data(), errorLog.size(), "%s", reason.c_str());
    refuse(result, reason);
  };
  std::unique_ptr<Module> code;
  try {
    code = std::make_unique<Module>(ptx, driver().memory);
  } catch (const Error &error) {
    reject(CUDA_ERROR_INVALID_PTX, error.what());
  }
  const Target &target = code->target();
  const Settings &settings = driver().settings;
  if (target.ptxVersion > settings.newestPtxVersion())
    reject(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
           concat("PTX ", target.ptxVersion / 10, ".", target.ptxVersion % 10,
                  " is too new for driver ", settings.driverVersion));
  int arch = settings.architecture->number;
  if (target.archSpecific ? target.arch != arch : target.arch > arch)
    reject(CUDA_ERROR_NO_BINARY_FOR_GPU,
           concat("PTX for sm_", target.arch, target.archSpecific ? "a" : "", " cannot run on sm_",
                  arch));
  return code;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  return apiCall([&](Driver &state) {
    CUcontext context = currentContext();
    require(module && image, "a pointer is null");
    std::string_view ptx = static_cast<const char *>(image);
    require(!ptx.starts_with("\177"), "the fake driver runs PTX, not machine code",
            CUDA_ERROR_INVALID_IMAGE);
    auto code = compile(ptx, findErrorLog(count, options, values));
    *module = state.modules.add({context, std::string(ptx), std::move(code)});
  });
}

void tile::sim::unloadModule(CUmodule module) {
  Driver &state = driver();
  for (auto &[name, function] : state.modules[module].functions)
    state.functions.remove(function);
  state.modules.remove(module);
}

CUresult cuModuleUnload(CUmodule module) {
  return apiCall([&](Driver &) {
    refuseUnsafeCallDuringCapture("cuModuleUnload");
    unloadModule(module);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
  return apiCall([&](Driver &state) {
    CUmod_st &module = state.modules[handle];
    require(function && name, "a pointer is null");
    const Kernel *kernel = module.code->findKernel(name);
    if (!kernel)
      refuse(CUDA_ERROR_NOT_FOUND, concat("the module has no kernel '", name, "'"));
    CUfunction &known = module.functions[name];
    if (!known)
      known = state.functions.add(
          {handle, kernel, Architecture::defaultSharedBytes - int(kernel->staticSharedBytes)});
    *function = known;
  });
}

int tile::sim::registersPerThread(const Kernel &kernel) {
  return kernel.bounds.maxRegisters ? int(kernel.bounds.maxRegisters) : 32;
}

int tile::sim::maxThreadsPerBlock(const Kernel &kernel) {
  const LaunchBounds &bounds = kernel.bounds;
  if (bounds.requiredThreads || bounds.maxThreads)
    return int((bounds.requiredThreads ? bounds.requiredThreads : bounds.maxThreads)->count());
  return std::min(1024, 65536 / registersPerThread(kernel) / 32 * 32);
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return apiCall([&](Driver &state) {
    CUfunc_st &function = state.functions[handle];
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      int limit = state.settings.architecture->sharedBytesPerBlock();
      require(value >= 0 && value <= limit - int(function.kernel->staticSharedBytes),
              "the device has less shared memory for a block");
      function.maxDynamicSharedBytes = value;
    } else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      require(value >= -1 && value <= 100, "the carveout is a percentage");
      function.sharedCarveout = value;
    } else {
      require(attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
              "the attribute cannot be set");
      function.nonPortableCluster = value;
    }
  });
}
