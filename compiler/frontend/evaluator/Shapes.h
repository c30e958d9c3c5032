// Extents, broadcasting, and the ops that rearrange a tile.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// A positive constant.
const Term *asExtent(Context &context, const Value &value, std::string_view what);
const Term *asExtent(Context &context, const Term *term, std::string_view what);
Extents asShape(Context &context, const Value &list, std::string_view what);
/// A constant from `-count` to `count - 1`, as a position from the front.
int asAxis(Context &context, const Value &value, size_t count, std::string_view what);

/// Without bindings, extents that may be equal are taken to be.
bool differ(Context &context, const Term *left, const Term *right);
const Term *elementCount(Context &context, const Extents &shape);
/// The shape that the tiles broadcast to.
Extents commonShape(Context &context, llvm::ArrayRef<Value> tiles);

/// The caller has checked the number of elements.
Value reshapeTo(Context &context, const Value &tile, const Extents &shape);
/// Adds leading axes of extent 1, unless it is a scalar.
Value raiseRank(Context &context, const Value &tile, size_t rank);
/// Makes an operand that the dialect will broadcast to `shape`.
Value fitTo(Context &context, const Value &tile, const Extents &shape, std::string_view what);
Value broadcastTo(Context &context, const Value &tile, const Extents &shape, std::string_view what);
Value iota(Context &context, DType type, const Term *extent);

} // namespace tile::frontend
