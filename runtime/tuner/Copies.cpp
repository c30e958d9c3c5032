#include "runtime/tuner/Copies.h"

#include <algorithm>

namespace tile::rt {
namespace {

/// A copy keeps its address modulo this, and with it how it falls on cache lines.
constexpr uint64_t keptAlignment = 256;

constexpr uint64_t sampleWindows = 16;
constexpr uint64_t windowBytes = 64 << 10;

} // namespace

void Copies::findGroups() {
  std::vector<Group> tensors;
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    const Interface::Port &port = interface.ports[i];
    if (port.isTensor() && moved.present[i] && !moved.tensors[i].empty() &&
        (port.isWritten() || moved.classes[i].mayOverlap))
      tensors.push_back({moved.tensors[i].range, port.declared.access != Access::Out});
  }
  std::ranges::sort(tensors, {}, [](const Group &group) { return group.original.begin; });
  for (Group &tensor : tensors) {
    if (groups.empty() || !groups.back().original.meets(tensor.original)) {
      groups.push_back(std::move(tensor));
    } else {
      groups.back().original.end = std::max(groups.back().original.end, tensor.original.end);
      groups.back().isRead |= tensor.isRead;
    }
  }
}

Copies::Copies(const Interface &interface, const Frame &original, uint64_t budget, CUstream stream)
    : interface(interface), moved(original), stream(stream) {
  findGroups();
  uint64_t needed = 0;
  for (const Group &group : groups)
    needed += group.original.size();
  size_t free = 0;
  size_t total = 0;
  TILE_CUDA_CALL(cuMemGetInfo, &free, &total);
  // Taking the last of the memory would make the host's other threads fail.
  if (needed > budget || needed > free / 2)
    fail(TILE_ERROR_MEMORY, "copies of the written tensors take ", byteSize(needed),
         needed > budget ? cat(", and the budget is ", byteSize(budget))
                         : cat(", and the GPU has ", byteSize(free), " free"));

  for (Group &group : groups) {
    group.buffer = DeviceBuffer(group.original.size() + keptAlignment, stream);
    uint64_t start = group.buffer.address();
    group.address = start + (group.original.begin - start) % keptAlignment;
    for (size_t i = 0; i < interface.ports.size(); ++i) {
      if (!interface.ports[i].isTensor() || !moved.present[i] ||
          !(interface.ports[i].isWritten() || moved.classes[i].mayOverlap) ||
          !original.tensors[i].range.meets(group.original))
        continue;
      uint64_t shift = group.address - group.original.begin;
      Tensor &tensor = moved.tensors[i];
      tensor.address += shift;
      tensor.range = {tensor.range.begin + shift, tensor.range.end + shift};
    }
  }
}

void Copies::restoreInputs() const {
  for (const Group &group : groups)
    if (group.isRead)
      TILE_CUDA_CALL(cuMemcpyDtoDAsync, group.address, group.original.begin, group.original.size(),
                     stream);
}

void Copies::restoreAll() const {
  restoreInputs();
  for (const Group &group : groups)
    if (!group.isRead)
      fillDevice(group.address, group.original.size(), {DType::U8, 0xFF}, stream);
}

std::vector<Sample> Copies::sampleOutputs() const {
  std::vector<Sample> samples;
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    if (!interface.ports[i].isWritten() || !moved.present[i] || moved.tensors[i].empty())
      continue;
    const Tensor &tensor = moved.tensors[i];
    // A large tensor is read in windows that are spread evenly and take in both of its ends.
    bool whole = tensor.range.size() <= sampleWindows * windowBytes;
    uint64_t count = whole ? 1 : sampleWindows;
    uint64_t size = whole ? tensor.range.size() : windowBytes;
    Sample &sample = samples.emplace_back(
        Sample{interface.ports[i].declared.name, tensor.type, std::vector<char>(count * size)});
    uint64_t width = byteWidth(tensor.type);
    uint64_t lastStart = (tensor.range.size() - size) / width;
    for (uint64_t window = 0; window < count; ++window)
      TILE_CUDA_CALL(cuMemcpyDtoHAsync, &sample.bytes[window * size],
                     tensor.range.begin + lastStart * window / (sampleWindows - 1) * width, size,
                     stream);
  }
  TILE_CUDA_CALL(cuStreamSynchronize, stream);
  return samples;
}

} // namespace tile::rt
