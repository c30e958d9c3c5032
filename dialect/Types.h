// Scalars and tiles as MLIR types and attributes.
#pragma once

#include "protocol/Fn.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace tile {

using Shape = llvm::SmallVector<int64_t, 4>;

bool isElementType(mlir::Type type);
bool isTileType(mlir::Type type);

mlir::Type elementType(mlir::MLIRContext *context, DType dtype);
/// A tile, or a scalar if `shape` is empty.
mlir::Type valueType(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape, DType dtype);

/// The element type of a scalar, a tile or a tensor.
DType dtypeOf(mlir::Type type);
inline DType dtypeOf(mlir::Value value) { return dtypeOf(value.getType()); }

/// Empty for a scalar.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) { return shapeOf(value.getType()); }
int64_t elementCount(llvm::ArrayRef<int64_t> shape);

/// Whether `from` is a scalar's shape, or has the rank of `to` and each extent is `to`'s or 1.
bool broadcastsTo(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to);
/// The largest extent of each axis among the tiles.
Shape broadcastShape(mlir::ValueRange values);

/// The type that `mma` sums this operand type in, if it takes the type at all.
std::optional<DType> accumulatorOf(DType operand);

mlir::TypedAttr toAttribute(mlir::MLIRContext *context, Scalar value);
Scalar toScalar(mlir::TypedAttr attribute);

} // namespace tile
