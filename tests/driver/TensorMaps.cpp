#include "tests/driver/Driver.h"
#include "tests/simulator/TensorMap.h"

#include <cstring>

using namespace tile::sim;

static std::pair<TensorMap::Element, uint8_t> describe(CUtensorMapDataType type) {
  using enum TensorMap::Element;
  constexpr std::pair<TensorMap::Element, uint8_t> types[] = {
      {Unsigned, 1}, {Unsigned, 2}, {Unsigned, 4}, {Signed, 4}, {Unsigned, 8},
      {Signed, 8},   {Float, 2},    {Float, 4},    {Float, 8},  {BFloat, 2},
      {Float, 4},    {TFloat, 4},   {TFloat, 4}};
  require(size_t(type) < std::size(types), "the element type is unknown or packed");
  return types[type];
}

static void checkPlacement(CUtensorMap *map, void *address) {
  require(map && reinterpret_cast<uintptr_t>(map) % 64 == 0,
          "the tensor map must be aligned to 64 bytes");
  require(address && reinterpret_cast<uintptr_t>(address) % 16 == 0,
          "the tensor must be aligned to 16 bytes");
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *extents, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return apiCall([&](Driver &state) {
    currentContext();
    require(state.settings.architecture->hasClusters(), "the device has no TMA",
            CUDA_ERROR_NOT_SUPPORTED);
    checkPlacement(result, address);
    require(rank >= 1 && rank <= 5, "the rank must be 1 to 5");
    // The real driver wants the strides even at rank 1, where it reads none of them.
    require(extents && strides && box && steps, "an array is null");
    require(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE, "the simulator has no interleaved layouts",
            CUDA_ERROR_NOT_SUPPORTED);
    require(swizzle <= CU_TENSOR_MAP_SWIZZLE_128B, "unknown swizzle");
    require(promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "unknown L2 promotion");
    require(fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, "unknown fill");

    TensorMap map;
    std::tie(map.element, map.elementSize) = describe(type);
    map.rank = rank;
    map.address = reinterpret_cast<uint64_t>(address);
    map.swizzleBytes = swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << swizzle;
    map.fillWithNan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    require(!map.fillWithNan || map.element >= TensorMap::Element::Float,
            "only a float tensor can be filled with NaN");
    uint64_t boxBytes = map.elementSize;
    for (unsigned axis = 0; axis < rank; ++axis) {
      require(extents[axis] >= 1 && extents[axis] <= uint64_t(1) << 32,
              "an extent must be 1 to 2^32");
      require(box[axis] >= 1 && box[axis] <= 256, "a box extent must be 1 to 256");
      require(steps[axis] >= 1 && steps[axis] <= 8, "an element stride must be 1 to 8");
      map.extents[axis] = extents[axis];
      map.box[axis] = box[axis];
      if (axis > 0) {
        require(strides[axis - 1] % 16 == 0 && strides[axis - 1] < uint64_t(1) << 40,
                "a stride must be a multiple of 16 bytes below 2^40");
        map.strides[axis - 1] = strides[axis - 1];
        map.steps[axis] = steps[axis];
      }
      boxBytes *= (box[axis] + map.steps[axis] - 1) / map.steps[axis];
    }
    unsigned rowBytes = box[0] * map.elementSize;
    require(rowBytes % 16 == 0, "the box's inner extent must be a multiple of 16 bytes");
    require(!map.swizzleBytes || rowBytes <= map.swizzleBytes,
            "the box's inner extent must fit the swizzle");
    require(boxBytes <= state.settings.architecture->sharedBytesPerSm,
            "the box is larger than shared memory");

    std::memset(result, 0, sizeof *result);
    std::memcpy(result, &map, sizeof map);
    ++state.counters.tensorMapsEncoded;
  });
}
