#include "runtime/tuner/Timer.h"

#include <algorithm>

namespace tile::rt {

Timer::Timer(Gpu &gpu, CUstream stream)
    : gpu(gpu), stream(stream), flushBytes(uint64_t{2} * gpu.l2Bytes), flush(flushBytes, stream) {}

Timer::Event Timer::createEvent() {
  CUevent event = nullptr;
  TILE_CUDA_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return Event(event);
}

double Timer::microseconds(const std::function<void()> &enqueue) {
  std::lock_guard alone(gpu.timing);
  // The GPU is still busy with this fill when the work is queued, so launch latency is not timed.
  fillDevice(flush.address(), flushBytes / 4, {DType::U32, 0}, stream);
  TILE_CUDA_CALL(cuEventRecord, start.get(), stream);
  enqueue();
  TILE_CUDA_CALL(cuEventRecord, stop.get(), stream);
  TILE_CUDA_CALL(cuStreamSynchronize, stream);
  float milliseconds = 0;
  TILE_CUDA_CALL(cuEventElapsedTime, &milliseconds, start.get(), stop.get());
  return milliseconds * 1000.0;
}

double median(std::vector<double> values) {
  auto middle = values.begin() + (values.size() - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

} // namespace tile::rt
