#include "tests/driver/Driver.h"

using namespace tile::sim;

CUstream_st &tile::sim::resolveStream(CUstream stream) {
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
    thread_local CUstream_st defaultStream;
    defaultStream.context = currentContext();
    return defaultStream;
  }
  requireHealthy(driver().streams[stream].context);
  return *stream;
}

static void waitForStream(CUstream handle, const char *function) {
  CUstream_st &stream = resolveStream(handle);
  if (isCapturing(stream)) {
    stream.capture->invalidated = true;
    refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, concat(function, " on a capturing stream"));
  }
  refuseUnsafeCallDuringCapture(function);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return apiCall([&](Driver &state) {
    require(flags <= CU_STREAM_NON_BLOCKING, "unknown stream flags");
    CUstream &result = output(stream);
    result = state.streams.add({currentContext(), flags});
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return apiCall([&](Driver &state) {
    if (auto capture = state.streams[stream].capture; capture && capture->origin == stream)
      endCapture(*capture);
    state.streams.remove(stream);
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  return apiCall([&](Driver &) { output(context) = resolveStream(stream).context; });
}

CUresult cuStreamQuery(CUstream stream) {
  return apiCall([&](Driver &) { waitForStream(stream, "cuStreamQuery"); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return apiCall([&](Driver &state) {
    waitForStream(stream, "cuStreamSynchronize");
    ++state.counters.synchronizations;
  });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return apiCall([&](Driver &state) {
    CUevent &result = output(event);
    result = state.events.add({currentContext(), flags});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return apiCall([&](Driver &state) { state.events.remove(event); });
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  return apiCall([&](Driver &state) {
    CUstream_st &stream = resolveStream(handle);
    require(state.events[event].context == stream.context,
            "the event and the stream belong to different contexts", CUDA_ERROR_INVALID_HANDLE);
    event->time = isCapturing(stream) ? std::nullopt : std::optional(state.nanoseconds);
    event->capture = stream.capture;
  });
}

#undef cuEventElapsedTime

/// Exported under its names before and since CUDA 12.8.
extern "C" [[gnu::visibility("default")]] CUresult cuEventElapsedTime(float *milliseconds,
                                                                      CUevent start, CUevent end) {
  return apiCall([&](Driver &state) {
    for (CUevent event : {start, end}) {
      require(state.events[event].time && !(event->flags & CU_EVENT_DISABLE_TIMING),
              "the event has no time", CUDA_ERROR_INVALID_HANDLE);
      requireHealthy(event->context);
    }
    output(milliseconds) = float(double(int64_t(*end->time - *start->time)) * 1e-6);
  });
}

extern "C" [[gnu::visibility("default")]] CUresult
cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
