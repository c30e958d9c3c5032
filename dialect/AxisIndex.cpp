#include "dialect/AxisIndex.h"

namespace tile {

IndexOperands::IndexOperands(llvm::ArrayRef<AxisIndex> list) {
  for (const AxisIndex &axis : list) {
    indices.push_back(axis.index);
    along.push_back(axis.along);
    if (axis.isSpan())
      limits.push_back(axis.limit);
  }
}

llvm::SmallVector<AxisIndex> zipIndices(mlir::ValueRange indices, mlir::ValueRange limits,
                                        llvm::ArrayRef<int64_t> along) {
  llvm::SmallVector<AxisIndex> list;
  size_t spans = 0;
  for (auto [index, axis] : llvm::zip(indices, along))
    list.push_back({index, axis >= 0 ? limits[spans++] : mlir::Value(), axis});
  return list;
}

} // namespace tile
