// The state behind the fake driver. Work runs on the calling thread as it is enqueued, under one
// lock, unless its stream is capturing.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "tests/driver/Control.h"
#include "tests/driver/Settings.h"
#include "tests/simulator/Module.h"

#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

struct CUctx_st {
  unsigned long long id = 0;
  /// False for the primary context while nothing retains it.
  bool active = true;
  CUresult stickyError = CUDA_SUCCESS;
};

struct CUgraph_st {
  std::vector<std::function<void()>> work;
  /// Keeps the addresses of captured allocations valid for as long as a replay can use them.
  std::vector<std::shared_ptr<void>> allocations;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  struct Capture {
    CUgraph_st graph;
    CUstream origin;
    CUstreamCaptureMode mode;
    std::thread::id thread;
    bool invalidated = false;
  };
  CUcontext context = nullptr;
  unsigned flags = 0;
  std::shared_ptr<Capture> capture;
};

struct CUevent_st {
  CUcontext context = nullptr;
  unsigned flags = 0;
  std::optional<uint64_t> time;
  /// Set when the last record went into a capture.
  std::weak_ptr<CUstream_st::Capture> capture;
};

/// Pools keep nothing: every allocation is fresh, so a use after free is caught.
struct CUmemPoolHandle_st {};

struct CUfunc_st {
  CUmodule module = nullptr;
  const tile::sim::Kernel *kernel = nullptr;
  int maxDynamicSharedBytes = 0;
  int sharedCarveout = -1;
  bool nonPortableCluster = false;
};

struct CUmod_st {
  CUcontext context = nullptr;
  std::string ptx;
  std::unique_ptr<tile::sim::Module> code;
  std::map<std::string, CUfunction> functions;
};

namespace tile::sim {

/// Ends the current API call with an error.
struct Refusal {
  CUresult result;
  std::string reason;
};

[[noreturn]] void refuse(CUresult result, std::string reason);

inline void require(bool condition, const char *rule, CUresult result = CUDA_ERROR_INVALID_VALUE) {
  if (!condition)
    refuse(result, rule);
}

/// Owns the objects behind one kind of handle, so that a stale handle is an error, not a crash.
template <typename Object>
class Handles {
public:
  Object *add(Object object) {
    auto owned = std::make_unique<Object>(std::move(object));
    Object *handle = owned.get();
    objects.emplace(handle, std::move(owned));
    return handle;
  }
  bool contains(Object *handle) const { return objects.contains(handle); }
  Object &operator[](Object *handle) const {
    require(contains(handle), "the handle is not live", CUDA_ERROR_INVALID_HANDLE);
    return *handle;
  }
  void remove(Object *handle) { objects.erase(&(*this)[handle]); }
  auto begin() const { return objects.begin(); }
  auto end() const { return objects.end(); }

private:
  std::unordered_map<Object *, std::unique_ptr<Object>> objects;
};

struct Driver {
  struct Buffer {
    CUcontext context;
    CUmemorytype type;
    uint64_t size;
    unsigned long long id;
    bool ownedByGraph = false;
  };

  std::recursive_mutex mutex;
  Settings settings = Settings::fromEnvironment();
  bool initialized = false;
  TileFakeCounters counters = {};
  std::string lastFault;
  TileFakeLaunchHook launchHook = nullptr;
  void *launchHookUser = nullptr;
  /// The device's simulated clock.
  uint64_t nanoseconds = 0;
  unsigned long long nextId = 1;

  GlobalMemory memory;
  std::map<CUdeviceptr, Buffer> buffers;
  CUcontext primaryContext = nullptr;
  int primaryRetains = 0;
  Handles<CUctx_st> contexts;
  Handles<CUstream_st> streams;
  std::vector<std::shared_ptr<CUstream_st::Capture>> captures;
  Handles<CUevent_st> events;
  Handles<CUmemPoolHandle_st> pools;
  Handles<CUgraph_st> graphs;
  Handles<CUgraphExec_st> executables;
  Handles<CUmod_st> modules;
  Handles<CUfunc_st> functions;
};

Driver &driver();

/// Whether this process is the child of one that had called cuInit. CUDA is unusable there.
bool forkedAfterInit();

/// Runs the body of an API function that may precede cuInit.
template <typename Body>
CUresult uninitializedApiCall(Body body) {
  if (forkedAfterInit())
    return CUDA_ERROR_NOT_INITIALIZED;
  Driver &state = driver();
  std::lock_guard lock(state.mutex);
  ++state.counters.calls;
  try {
    body(state);
    return CUDA_SUCCESS;
  } catch (const Refusal &refusal) {
    if (!refusal.reason.empty())
      state.lastFault = refusal.reason;
    return refusal.result;
  }
}

/// Runs the body of an API function under the lock, and turns a Refusal into its result.
template <typename Body>
CUresult apiCall(Body body) {
  return uninitializedApiCall([&](Driver &state) {
    require(state.initialized, "cuInit has not been called", CUDA_ERROR_NOT_INITIALIZED);
    body(state);
  });
}

template <typename T>
T &output(T *pointer) {
  require(pointer, "an output pointer is null");
  return *pointer;
}

void requireDevice(CUdevice device);

/// Refuses with the context's sticky error, if it has one.
void requireHealthy(CUcontext context);
/// The calling thread's context, which must exist and be healthy.
CUcontext currentContext();

/// Resolves the default streams too. The stream's context must be healthy.
CUstream_st &resolveStream(CUstream stream);

/// Whether work for this stream is recorded. Refuses if the capture is, or hereby gets, invalid.
bool isCapturing(CUstream_st &stream);
/// Refuses, and invalidates the captures concerned, if the capture mode forbids calls that may
/// synchronize.
void refuseUnsafeCallDuringCapture(const char *function);
/// Refuses, and invalidates those captures, if any stream of the context is capturing.
void refuseIfContextCaptures(CUcontext context);
/// Takes every stream out of the capture.
void endCapture(CUstream_st::Capture &capture);

template <typename Work>
void enqueue(CUstream_st &stream, Work work) {
  if (isCapturing(stream))
    stream.capture->graph.work.emplace_back(std::move(work));
  else
    work();
}

void freeBuffer(CUdeviceptr address);
void unloadModule(CUmodule module);

/// The most threads that a block of this kernel can have.
int maxThreadsPerBlock(const Kernel &kernel);
/// The simulator allocates no registers, so this is the kernel's limit or a typical number.
int registersPerThread(const Kernel &kernel);

} // namespace tile::sim
