// How each op relates the layouts of its operands and results. An op has one layout of its own,
// over the tile that it works through: a fold's input, an access's elements, else its result.
#pragma once

#include "compiler/analysis/ScalarFacts.h"

namespace tile {

llvm::ArrayRef<int64_t> workShape(mlir::Operation *op);

Layout resultLayout(mlir::Operation *op, const Layout &own);

/// The layout that an op needs of a tile operand; none if it takes any.
std::optional<Layout> operandLayout(mlir::OpOperand &operand, const Layout &own);

/// The layout of its own under which an op takes the operand as it is, if that decides one.
std::optional<Layout> layoutFromOperand(mlir::OpOperand &operand, const Layout &layout);

/// What an op would choose if nothing else constrained it.
Layout preferredLayout(mlir::Operation *op, ScalarFacts &facts);

/// For a tile that nothing constrains, in the role that runs `op`.
Layout plainLayout(mlir::Operation *op, llvm::ArrayRef<int64_t> shape);

/// False for an access that the layout would scatter over memory, and for costly arithmetic that it
/// would repeat in many threads.
bool tolerates(mlir::Operation *op, const Layout &layout);

/// Whether the digits begin as those of a tensor core's accumulator do.
bool isAccumulatorShaped(const Layout &layout);

/// Whether several threads of the role that runs `op` hold each element.
bool isReplicated(mlir::Operation *op, const Layout &layout);

} // namespace tile
