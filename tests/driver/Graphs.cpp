// Stream capture, the calls that it forbids, and the graphs that it makes.
#include "tests/driver/Driver.h"

using namespace tile::sim;

static thread_local CUstreamCaptureMode threadCaptureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <typename Predicate>
static bool invalidateCaptures(Predicate conflicts) {
  bool any = false;
  for (auto &capture : driver().captures) {
    if (conflicts(*capture)) {
      capture->invalidated = true;
      any = true;
    }
  }
  return any;
}

/// The default stream synchronizes with every blocking stream, which a capture cannot record.
static bool blocksDefaultStream(const CUstream_st::Capture &capture, const CUstream_st &stream) {
  return capture.origin->context == stream.context &&
         !(capture.origin->flags & CU_STREAM_NON_BLOCKING) &&
         !driver().streams.contains(const_cast<CUstream>(&stream));
}

bool tile::sim::isCapturing(CUstream_st &stream) {
  require(!invalidateCaptures([&](auto &capture) { return blocksDefaultStream(capture, stream); }),
          "the default stream is used while a blocking stream captures",
          CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream.capture && stream.capture->invalidated)
    refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "");
  return stream.capture != nullptr;
}

void tile::sim::refuseUnsafeCallDuringCapture(const char *function) {
  auto forbids = [](const CUstream_st::Capture &capture) {
    if (threadCaptureMode == CU_STREAM_CAPTURE_MODE_RELAXED)
      return false;
    if (capture.thread == std::this_thread::get_id())
      return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           threadCaptureMode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  if (invalidateCaptures(forbids))
    refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, concat(function, " during a stream capture"));
}

void tile::sim::refuseIfContextCaptures(CUcontext context) {
  require(!invalidateCaptures([&](auto &capture) { return capture.origin->context == context; }),
          "a context is synchronized while one of its streams captures",
          CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void tile::sim::endCapture(CUstream_st::Capture &capture) {
  for (auto &[stream, owner] : driver().streams)
    if (stream->capture.get() == &capture)
      stream->capture = nullptr;
  std::erase_if(driver().captures, [&](auto &other) { return other.get() == &capture; });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return apiCall([&](Driver &) {
    require(output(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, "unknown capture mode");
    std::swap(*mode, threadCaptureMode);
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return apiCall([&](Driver &state) {
    CUstream_st &stream = resolveStream(handle);
    require(state.streams.contains(handle), "a default stream cannot capture",
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream.capture, "the stream is already capturing", CUDA_ERROR_ILLEGAL_STATE);
    stream.capture = std::make_shared<CUstream_st::Capture>(
        CUstream_st::Capture{{}, handle, mode, std::this_thread::get_id()});
    state.captures.push_back(stream.capture);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return apiCall([&](Driver &state) {
    output(graph) = nullptr;
    auto capture = resolveStream(handle).capture;
    require(capture != nullptr, "the stream is not capturing", CUDA_ERROR_ILLEGAL_STATE);
    require(capture->origin == handle, "the capture began on another stream",
            CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                capture->thread == std::this_thread::get_id(),
            "the capture began on another thread", CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    endCapture(*capture);
    if (capture->invalidated)
      refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "");
    *graph = state.graphs.add(std::move(capture->graph));
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return apiCall([&](Driver &state) {
    CUstream_st &stream = resolveStream(handle);
    for (auto &capture : state.captures)
      require(!blocksDefaultStream(*capture, stream),
              "the default stream is queried while a blocking stream captures",
              CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    output(status) = !stream.capture               ? CU_STREAM_CAPTURE_STATUS_NONE
                     : stream.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags) {
  return apiCall([&](Driver &state) {
    CUgraphExec &result = output(executable);
    result = state.executables.add({state.graphs[graph]});
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  return apiCall([&](Driver &state) {
    enqueue(resolveStream(handle), [graph = state.executables[executable]] {
      for (const auto &work : graph.work)
        work();
    });
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return apiCall([&](Driver &state) { state.executables.remove(executable); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return apiCall([&](Driver &state) { state.graphs.remove(graph); });
}
