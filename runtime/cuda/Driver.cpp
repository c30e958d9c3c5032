#include "runtime/cuda/Driver.h"

#include "runtime/support/Installation.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>
#include <pthread.h>

namespace tile::rt {
namespace {

constexpr int oldestVersion = 12000;
constexpr const char *forkAdvice =
    "CUDA does not work in the child of a fork once the parent has used it. Fork before the first "
    "use, or start the child with exec or spawn.";

std::atomic<const Driver *> loaded;
std::atomic<bool> lostInFork;

/// cuda.h turns a name into that of its newest version, which an older driver may lack. Of our
/// calls that holds only for cuEventElapsedTime, whose two versions take the same arguments.
void *findCall(void *library, const char *versioned, const char *plain) {
  void *call = dlsym(library, versioned);
  call = call ? call : dlsym(library, plain);
  if (!call)
    fail(TILE_ERROR_DRIVER, "the CUDA driver lacks ", versioned);
  return call;
}

Driver openDriver() {
  std::string path = environment("TILE_CUDA_DRIVER");
  void *library = dlopen(path.empty() ? "libcuda.so.1" : path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(TILE_ERROR_DRIVER, "cannot load the CUDA driver: ", dlerror(),
         ". Install NVIDIA's driver, or run on the CPU.");

  Driver table{};
  auto getVersion = reinterpret_cast<decltype(&cuDriverGetVersion)>(
      findCall(library, "cuDriverGetVersion", "cuDriverGetVersion"));
  if (getVersion(&table.version) != CUDA_SUCCESS)
    fail(TILE_ERROR_DRIVER, "the CUDA driver gives no version; it may be a toolkit's stub library");
  if (table.version < oldestVersion)
    fail(TILE_ERROR_DRIVER, "the driver supports CUDA ", cudaVersionText(table.version),
         ", but CUDA ", cudaVersionText(oldestVersion), " or later is needed");

#define TILE_SPELL(name) #name
#define TILE_FIND(name)                                                                            \
  table.name = reinterpret_cast<decltype(table.name)>(findCall(library, TILE_SPELL(name), #name));
  TILE_DRIVER_CALLS(TILE_FIND)
#undef TILE_FIND
#undef TILE_SPELL

  CUresult result = table.cuInit(0);
  // That is how the driver answers where the host used it before a fork.
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    fail(TILE_ERROR_DRIVER, "CUDA cannot start: ", table.describe(result), ". ", forkAdvice);
  if (result != CUDA_SUCCESS)
    fail(TILE_ERROR_DRIVER, "CUDA cannot start: ", table.describe(result));
  return table;
}

[[gnu::noinline]] const Driver &loadDriver() {
  // This comes before the lock, which a thread that the child does not have may hold.
  if (lostInFork)
    fail(TILE_ERROR_DRIVER, forkAdvice);
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (!loaded) {
    static const Driver table = openDriver();
    pthread_atfork(nullptr, nullptr, [] {
      lostInFork = true;
      loaded = nullptr;
    });
    loaded = &table;
  }
  return *loaded;
}

} // namespace

const Driver &driver() {
  const Driver *table = loaded.load(std::memory_order_acquire);
  return table ? *table : loadDriver();
}

std::string Driver::describe(CUresult result) const {
  const char *name = nullptr;
  const char *text = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuGetErrorString(result, &text) != CUDA_SUCCESS)
    return cat("CUDA error ", static_cast<int>(result));
  return cat(text, " (", name, ')');
}

std::string cudaVersionText(int version) { return cat(version / 1000, '.', version % 1000 / 10); }

void raiseDriverError(CUresult result, const char *call) {
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? TILE_ERROR_MEMORY : TILE_ERROR_DEVICE, call,
       " failed: ", driver().describe(result));
}

} // namespace tile::rt
