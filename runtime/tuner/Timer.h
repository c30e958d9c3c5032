// Times work on a stream, starting each run from a cold L2.
#pragma once

#include "runtime/cuda/Gpu.h"
#include "runtime/cuda/Memory.h"

namespace tile::rt {

class Timer {
public:
  Timer(Gpu &gpu, CUstream stream);

  /// Waits for the stream.
  double microseconds(const std::function<void()> &enqueue);

private:
  struct DestroyEvent {
    void operator()(CUevent event) const { driver().cuEventDestroy(event); }
  };
  using Event = std::unique_ptr<CUevent_st, DestroyEvent>;
  static Event createEvent();

  Gpu &gpu;
  CUstream stream;
  uint64_t flushBytes;
  DeviceBuffer flush;
  Event start = createEvent();
  Event stop = createEvent();
};

double median(std::vector<double> values);

} // namespace tile::rt
