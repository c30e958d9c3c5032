// Stand-ins for the tensors that a launch writes, so that trials leave the caller's alone.
#pragma once

#include "runtime/binding/Interface.h"
#include "runtime/cuda/Memory.h"
#include "runtime/tuner/Comparison.h"

namespace tile::rt {

/// Tensors that overlap are copied as one group, which keeps their offsets, and so their classes.
class Copies {
public:
  /// Throws TILE_ERROR_MEMORY where they would take more than `budget`, or than the GPU can spare.
  Copies(const Interface &interface, const Frame &original, uint64_t budget, CUstream stream);

  /// The launch, on the copies.
  Frame &frame() { return moved; }

  /// Puts back what a run reads and may have changed.
  void restoreInputs() const;
  /// Also poisons what is only written, so that a run that skips an element shows.
  void restoreAll() const;
  /// Waits for the stream.
  std::vector<Sample> sampleOutputs() const;

private:
  struct Group {
    ByteRange original;
    bool isRead = false;
    DeviceBuffer buffer;
    uint64_t address = 0;
  };

  void findGroups();

  const Interface &interface;
  Frame moved;
  CUstream stream;
  std::vector<Group> groups;
};

} // namespace tile::rt
