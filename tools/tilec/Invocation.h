// The arguments of one launch from the command line: read, completed, and moved to the device.
#pragma once

#include "runtime/cuda/Memory.h"
#include "tools/tilec/Array.h"
#include "tools/tilec/Session.h"

namespace tile::cli {

/// The CPU, or a GPU that is current for as long as this object lives.
class Device {
public:
  /// "cpu", "cuda", "cuda:1", or nothing for a GPU if there is one.
  explicit Device(const std::string &name);

  Site site() const { return {gpu ? &**gpu : nullptr}; }
  int smCount() const;

private:
  std::optional<CurrentGpu> gpu;
};

class Invocation {
public:
  /// `inputs` are "NAME=VALUE". They decide each type that no pin does.
  Invocation(Session &session, const Pins &pins, const std::vector<std::string> &inputs,
             uint64_t seed, const Device &device);

  /// These two give a tensor that has no array the shape that the other arguments imply.
  void supplyZeros(int port);
  /// It is made on the GPU alone, since a large one would take longer to send than to time.
  void supplyRandom(int port);
  /// Copies the arrays to the GPU, if it is one.
  void upload();
  /// Holds the arguments, ready to be bound.
  Frame frame() const;
  /// Waits for the device, and brings the written tensors back.
  void download();

  /// Refuses a name that is no parameter.
  int portNamed(const std::string &name) const;

  Kernel *kernel;
  /// By parameter.
  std::vector<std::optional<Array>> arrays;

private:
  struct OnGpu {
    DeviceBuffer buffer;
    Tensor tensor;
  };

  Pins typesFromFiles() const;
  Tensor implied(int port) const;

  const Device &device;
  uint64_t seed;
  std::vector<std::optional<Scalar>> scalars;
  std::map<int, OnGpu> onGpu;
};

} // namespace tile::cli
