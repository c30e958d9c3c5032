// Device memory, in stream order. The stream's context must be current throughout.
#pragma once

#include "protocol/Scalar.h"
#include "runtime/cuda/Driver.h"

namespace tile::rt {

class DeviceBuffer {
public:
  DeviceBuffer() = default;
  /// Without a `pool` it comes from the device's current one.
  DeviceBuffer(uint64_t bytes, CUstream stream, CUmemoryPool pool = nullptr);
  DeviceBuffer(DeviceBuffer &&other) noexcept
      : start(std::exchange(other.start, 0)), stream(other.stream) {}
  DeviceBuffer &operator=(DeviceBuffer other) noexcept {
    std::swap(start, other.start);
    std::swap(stream, other.stream);
    return *this;
  }
  ~DeviceBuffer();

  /// Zero for an empty buffer.
  uint64_t address() const { return start; }

private:
  CUdeviceptr start = 0;
  CUstream stream = nullptr;
};

void fillDevice(uint64_t address, uint64_t count, Scalar value, CUstream stream);

} // namespace tile::rt
