// How an access indexes one axis of a tensor or a tile.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ValueRange.h"

namespace tile {

struct AxisIndex {
  /// A position or a span's start (i64), or a tile of i64 positions.
  mlir::Value index;
  /// Spans only: the first position that takes no part. A span without one has the axis's extent.
  mlir::Value limit;
  /// Spans only: the tile axis that the span runs along.
  int64_t along = -1;

  bool isSpan() const { return along >= 0; }
  bool isGather() const { return llvm::isa<mlir::RankedTensorType>(index.getType()); }
};

/// A list of indices as an op stores it.
struct IndexOperands {
  explicit IndexOperands(llvm::ArrayRef<AxisIndex> list);

  llvm::SmallVector<mlir::Value> indices;
  llvm::SmallVector<mlir::Value> limits;
  llvm::SmallVector<int64_t> along;
};

llvm::SmallVector<AxisIndex> zipIndices(mlir::ValueRange indices, mlir::ValueRange limits,
                                        llvm::ArrayRef<int64_t> along);

} // namespace tile
