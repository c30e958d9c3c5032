#include "compiler/layout/CopyOutBuffer.h"

using namespace mlir;

namespace tile {

SharedType copyOutBuffer(Type tile) {
  // The columns that follow one another within a warp.
  int64_t run = 1;
  for (const Digit &digit : layoutOf(tile).digits(1)) {
    if (digit.level >= Level::Warp)
      break;
    run *= digit.size;
  }
  int64_t bytes = byteWidth(dtypeOf(tile));
  int64_t swizzle = std::gcd(run * bytes, copyOutBufferBytes / copyOutRows);
  if (swizzle < 32 || swizzle / bytes < 8)
    return {};
  return SharedType::get(tile.getContext(), copyOutRows, swizzle / bytes,
                         elementType(tile.getContext(), dtypeOf(tile)), /*inner=*/1, swizzle);
}

} // namespace tile
