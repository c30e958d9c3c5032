// The tile dialect. Its ops are described in the .td files beside this one.
#pragma once

#include "dialect/AxisIndex.h"
#include "dialect/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/Dialect.h.inc"
#include "dialect/Enums.h.inc"
#include "dialect/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/TypeDefs.h.inc"

#define GET_OP_CLASSES
#include "dialect/Ops.h.inc"

namespace tile {

/// The value of a scalar constant.
std::optional<Scalar> constantOf(mlir::Value value);
std::optional<int64_t> constantIntOf(mlir::Value value);

/// Checks the types of an op whose first result is `a` times `b`, plus `acc` if there is one.
mlir::LogicalResult verifyProduct(mlir::Operation *op, mlir::Type a, mlir::Type b, mlir::Value acc);

/// The grid that ends a kernel.
inline GridOp gridOf(KernelOp kernel) { return llvm::cast<GridOp>(kernel.getBody()->back()); }

} // namespace tile
