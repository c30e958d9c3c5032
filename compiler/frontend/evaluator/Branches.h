// Runs the two sides of a condition, and joins what they leave behind.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Only the live side runs where the language takes the condition as fixed and it is known.
/// Otherwise both run, and their results and assignments are joined: by an `scf.if`, by selects,
/// or, where the condition is fixed but not bound yet, into a description that admits either side.
Value branch(Context &context, const Value &condition, llvm::function_ref<Value()> onTrue,
             llvm::function_ref<Value()> onFalse);

/// A stand-in for `value` on a path where it is never used.
Value placeholderFor(Context &context, Value value);

} // namespace tile::frontend
