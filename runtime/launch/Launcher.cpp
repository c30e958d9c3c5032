#include "runtime/launch/Launcher.h"

#include "runtime/cuda/TensorMaps.h"

namespace tile::rt {
namespace {

/// A kernel's parameters may take 4 KiB.
constexpr size_t maxArguments = 1024;
constexpr size_t maxTensorMaps = 32;

static_assert(alignof(CUtensorMap) >= 64);

} // namespace

Launcher::Launcher(const Interface &interface, const Frame &frame, const Artifact &artifact,
                   LoadedKernel kernel, bool allowDependent)
    : plan(&artifact), kernel(kernel),
      // Graphs hold such launches only from CUDA 12.3 on. The code is right without the attribute.
      dependent(artifact.dependentLaunch && allowDependent && driver().version >= 12030) {
  if (kernel.resident == 0)
    fail(TILE_ERROR_DOES_NOT_FIT, artifact.symbol, " needs ", artifact.cluster, " x ",
         artifact.threads, " threads with ", artifact.sharedBytes,
         " bytes of shared memory in each block, which this GPU cannot hold at once");
  for (const KernelArgument &argument : artifact.arguments) {
    int slot = interface.scope.values.at(argument.name);
    bool isTensor = slot < interface.firstDimension && interface.ports[slot].isTensor();
    bool isSound =
        argument.kind == KernelArgument::Kind::Value ? !isTensor : isTensor && frame.present[slot];
    if (isSound && argument.kind == KernelArgument::Kind::TensorMap)
      isSound = frame.classes[slot].mappable;
    if (!isSound)
      fail(TILE_ERROR_INTERNAL, "the code of ", artifact.symbol, " asks of '", argument.name,
           "' what it cannot give");
    slots.push_back(slot);
  }
}

void Launcher::launch(const Frame &frame, CUstream stream) const {
  int64_t points = frame.points;
  if (points == 0)
    return;
  int64_t clusters = (points - 1) / plan->pointsPerBlock + 1;
  if (plan->persistent)
    clusters = std::min<int64_t>(clusters, kernel.resident);
  if (clusters > INT32_MAX / plan->cluster || points == INT64_MAX)
    fail(TILE_ERROR_ARGUMENT, plan->symbol, ": a grid of ", points,
         " points needs more than the 2^31 - 1 blocks that a launch may have");

  // The driver copies as many bytes as each parameter has, and those are a value's low ones.
  FixedVector<const void *, maxArguments> pointers;
  FixedVector<CUtensorMap, maxTensorMaps> maps;
  for (size_t i = 0; i < slots.size(); ++i) {
    const KernelArgument &argument = plan->arguments[i];
    switch (argument.kind) {
    case KernelArgument::Kind::Address:
      pointers.push(&frame.tensors[slots[i]].address);
      break;
    case KernelArgument::Kind::Stride:
      pointers.push(&frame.tensors[slots[i]].strides[argument.axis]);
      break;
    case KernelArgument::Kind::Value:
      pointers.push(&frame.values[slots[i]].bits);
      break;
    case KernelArgument::Kind::TensorMap:
      pointers.push(&(maps.grow() = tensorMapFor(frame.tensors[slots[i]], argument.map)));
      break;
    }
  }

  CUlaunchAttribute attributes[2] = {};
  CUlaunchConfig config{};
  config.gridDimX = clusters * plan->cluster;
  config.blockDimX = plan->threads;
  config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
  config.sharedMemBytes = plan->sharedBytes;
  config.hStream = stream;
  config.attrs = attributes;
  if (plan->cluster > 1) {
    CUlaunchAttribute &attribute = attributes[config.numAttrs++];
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {static_cast<unsigned>(plan->cluster), 1, 1};
  }
  if (dependent) {
    CUlaunchAttribute &attribute = attributes[config.numAttrs++];
    attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attribute.value.programmaticStreamSerializationAllowed = 1;
  }
  void **parameters = slots.empty() ? nullptr : const_cast<void **>(pointers.begin());
  TILE_CUDA_CALL(cuLaunchKernelEx, &config, kernel.function, parameters, nullptr);
}

} // namespace tile::rt
