// The tile dialect. Its ops are described in the .td files beside this one.
#pragma once

#include "dialect/AxisIndex.h"
#include "dialect/Layout.h"
#include "dialect/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/Dialect.h.inc"
#include "dialect/Enums.h.inc"
#include "dialect/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/AttrDefs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/TypeDefs.h.inc"

#define GET_OP_CLASSES
#include "dialect/Ops.h.inc"

namespace tile {

/// The value of a scalar constant.
std::optional<Scalar> constantOf(mlir::Value value);
std::optional<int64_t> constantIntOf(mlir::Value value);

/// The layout of a tile that has been given one, or of a scalar.
const Layout &layoutOf(mlir::Type type);
inline const Layout &layoutOf(mlir::Value value) { return layoutOf(value.getType()); }
mlir::Type withLayout(mlir::Type type, const Layout &layout);

inline TensorOp tensorOf(AccessOp access) { return access.getIndexed().getDefiningOp<TensorOp>(); }

inline RingOp ringOf(mlir::Value ring) { return ring.getDefiningOp<RingOp>(); }

/// The ring whose slot the copy fills.
inline RingOp ringOf(CopyInOp copy) {
  return ringOf(copy->getParentOfType<RingFillOp>().getRing());
}

bool isInProducer(mlir::Operation *op);

/// Whether the order of two such updates of one element does not matter.
inline bool commutes(AtomicKind kind) {
  return kind != AtomicKind::Swap && kind != AtomicKind::Cas;
}

/// Whether a reshape only adds or drops axes of extent 1.
bool keepsAxes(ReshapeOp reshape);

/// Whether a reduction has one result, and its body is `fn` of its arguments and nothing else.
bool reducesWith(ReduceOp reduce, Fn fn);

/// Whether the op or region holds an op of one of these kinds.
template <typename... Ops>
bool holds(auto &&root) {
  auto visit = [](mlir::Operation *op) {
    return llvm::isa<Ops...>(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return root.walk(visit).wasInterrupted();
}

/// Tells the user, through `tilec explain`, what became of a line.
inline mlir::InFlightDiagnostic remark(mlir::Operation *op) { return emitRemark(op->getLoc()); }

/// The grid that ends a kernel.
inline GridOp gridOf(KernelOp kernel) { return llvm::cast<GridOp>(kernel.getBody()->back()); }

} // namespace tile
