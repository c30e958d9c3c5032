#include "tools/tilec/Replay.h"

#include <memory>

namespace tile::cli {
namespace {

using rt::driver;

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

Owned<CUgraph> capture(const std::function<void(CUstream)> &enqueue) {
  CUstream stream = nullptr;
  TILE_CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  Owned<CUstream> owner(stream, driver().cuStreamDestroy);
  TILE_CUDA_CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  std::exception_ptr failure;
  try {
    enqueue(stream);
  } catch (const rt::Error &) {
    failure = std::current_exception();
  }
  CUgraph graph = nullptr;
  CUresult ending = driver().cuStreamEndCapture(stream, &graph);
  Owned<CUgraph> result(graph, driver().cuGraphDestroy);
  if (failure)
    std::rethrow_exception(failure);
  if (ending != CUDA_SUCCESS)
    rt::raiseDriverError(ending, "cuStreamEndCapture");
  return result;
}

Owned<CUevent> recordEvent() {
  CUevent event = nullptr;
  TILE_CUDA_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
  Owned<CUevent> result(event, driver().cuEventDestroy);
  TILE_CUDA_CALL(cuEventRecord, event, nullptr);
  return result;
}

} // namespace

double replayMicroseconds(const std::function<void(CUstream)> &enqueue, int runs) {
  CUgraphExec graph = nullptr;
  TILE_CUDA_CALL(cuGraphInstantiateWithFlags, &graph, capture(enqueue).get(), 0);
  Owned<CUgraphExec> owner(graph, driver().cuGraphExecDestroy);
  // The first replay also uploads the graph.
  TILE_CUDA_CALL(cuGraphLaunch, graph, nullptr);
  Owned<CUevent> start = recordEvent();
  for (int run = 0; run < runs; ++run)
    TILE_CUDA_CALL(cuGraphLaunch, graph, nullptr);
  Owned<CUevent> stop = recordEvent();
  TILE_CUDA_CALL(cuStreamSynchronize, nullptr);
  float milliseconds = 0;
  TILE_CUDA_CALL(cuEventElapsedTime, &milliseconds, start.get(), stop.get());
  return milliseconds * 1000.0 / runs;
}

} // namespace tile::cli
