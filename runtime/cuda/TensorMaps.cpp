#include "runtime/cuda/TensorMaps.h"

#include "runtime/support/Digest.h"

#include <array>
#include <memory>

namespace tile::rt {
namespace {

constexpr int maxMapRank = 5;

/// Everything that the driver is told, so equal recipes give equal maps whoever asks.
struct Recipe {
  uint64_t address;
  cuuint64_t extents[maxMapRank];
  cuuint64_t strides[maxMapRank - 1]; ///< In bytes, of every axis but the innermost.
  cuuint32_t box[maxMapRank];
  uint32_t rank;
  CUtensorMapDataType type;
  CUtensorMapSwizzle swizzle;

  bool operator==(const Recipe &) const = default;
};
static_assert(std::has_unique_object_representations_v<Recipe>);

struct Memo {
  CUtensorMap map;
  Recipe recipe;
};

CUtensorMapDataType mapType(DType type) {
  switch (type) {
  case DType::F16:
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  case DType::BF16:
    return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  case DType::F32:
  case DType::TF32: // As TFLOAT32 the engine would round.
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  case DType::F64:
    return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  case DType::I32:
    return CU_TENSOR_MAP_DATA_TYPE_INT32;
  case DType::U32:
    return CU_TENSOR_MAP_DATA_TYPE_UINT32;
  case DType::I64:
    return CU_TENSOR_MAP_DATA_TYPE_INT64;
  case DType::U64:
    return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  default:
    return byteWidth(type) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8;
  }
}

CUtensorMapSwizzle mapSwizzle(int bytes) {
  if (bytes == 0)
    return CU_TENSOR_MAP_SWIZZLE_NONE;
  if (bytes == 32)
    return CU_TENSOR_MAP_SWIZZLE_32B;
  return bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_128B;
}

Recipe recipeFor(const Tensor &tensor, const TensorMapPlan &plan) {
  Recipe recipe{.address = tensor.address,
                .rank = static_cast<uint32_t>(plan.axes.size()),
                .type = mapType(tensor.type),
                .swizzle = mapSwizzle(plan.swizzleBytes)};
  if (recipe.rank > maxMapRank || plan.box.size() != recipe.rank)
    fail(TILE_ERROR_INTERNAL, "the compiler asks for a tensor map of rank ", recipe.rank);
  uint64_t width = byteWidth(tensor.type);
  uint64_t stride = width;
  for (uint32_t i = 0; i < recipe.rank; ++i) {
    recipe.extents[i] = tensor.shape[plan.axes[i]];
    recipe.box[i] = plan.box[i];
    if (i == 0)
      continue;
    // An axis of extent 1 has no stride, but the driver wants a multiple of 16 under 2^40 that
    // spans the axis before it.
    constexpr uint64_t largest = (uint64_t{1} << 40) - 16;
    if (recipe.extents[i] > 1)
      stride = tensor.strides[plan.axes[i]] * width;
    else
      stride = std::min((stride * recipe.extents[i - 1] + 15) / 16 * 16, largest);
    recipe.strides[i - 1] = stride;
  }
  return recipe;
}

} // namespace

const CUtensorMap &tensorMapFor(const Tensor &tensor, const TensorMapPlan &plan) {
  // Two ways in each set, so that two maps of one launch do not keep evicting each other.
  using Memos = std::array<std::array<Memo, 2>, 256>;
  thread_local std::unique_ptr<Memos> memos = std::make_unique<Memos>();

  Recipe recipe = recipeFor(tensor, plan);
  auto &ways = (*memos)[quickHash(&recipe, sizeof recipe) % memos->size()];
  for (const Memo &memo : ways)
    if (memo.recipe == recipe)
      return memo.map;

  Memo memo{.recipe = recipe};
  constexpr cuuint32_t everyElement[maxMapRank] = {1, 1, 1, 1, 1};
  TILE_CUDA_CALL(cuTensorMapEncodeTiled, &memo.map, recipe.type, recipe.rank,
                 reinterpret_cast<void *>(recipe.address), recipe.extents, recipe.strides,
                 recipe.box, everyElement, CU_TENSOR_MAP_INTERLEAVE_NONE, recipe.swizzle,
                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  ways[1] = std::exchange(ways[0], memo);
  return ways[0].map;
}

} // namespace tile::rt
