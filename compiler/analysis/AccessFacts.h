// What is known of an access to a tensor: what it may collide with, and how wide it may be.
#pragma once

#include "compiler/analysis/ScalarFacts.h"

namespace tile {

/// Whether nothing that the kernel writes can change the tensor.
bool isUnchanging(TensorOp tensor);
bool mayAlias(TensorOp left, TensorOp right);

/// On an access: a bit for each axis whose index is a position that is known to be inside the
/// tensor.
constexpr llvm::StringLiteral insideAttribute = "inside";

/// Whether every axis of the tile is a span, so that its elements lie at different positions.
bool hasOnlySpans(AccessOp access);

/// The tile axis whose neighbours are neighbours in memory, or -1.
int64_t contiguousAxis(AccessOp access);

/// The misalignment by which the contiguous span starts early, if it does. The access is then
/// likely to be aligned, as are the rows of two tensors with equal strides.
MisalignmentOp shiftOf(AccessOp access);
/// Whether that misalignment is the access's own, which makes it certain.
bool isShiftedToAlign(AccessOp access);

/// The most elements along `contiguousAxis` that are certain to form an aligned vector, wherever
/// the tile coordinate is a multiple of that number.
int64_t alignedElements(AccessOp access, ScalarFacts &facts);

/// Whether one instruction can serve neighbouring elements, as it can for few atomics.
bool takesVectors(AccessOp access);

/// Whether the span's limit may fall inside the tensor, where the copy engine knows no edge.
bool mayCut(AccessOp access, int64_t sourceAxis, ScalarFacts &facts);

} // namespace tile
