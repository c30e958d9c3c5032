#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// `for`, `static for` or `while`.
void executeLoop(Context &context, const ast::Statement &loop);

/// Fails unless `value` is a range or `tiles(...)`.
Value asSequence(Context &context, const Value &value, std::string_view what);
/// How far apart the elements of a sequence start.
Value strideOf(Context &context, const Value &sequence);
/// May be below zero.
Value lengthOf(Context &context, const Value &sequence);

} // namespace tile::frontend
