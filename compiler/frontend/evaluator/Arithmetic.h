// Element-wise operations.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// The operands already have the types that `fn` needs. They broadcast.
Value applyTyped(Context &context, Fn fn, TypeSet result, llvm::ArrayRef<Value> operands,
                 bool fast = false);

/// Brings the operands to one type first. `what` names the operation in messages. `fast` counts
/// only in f32.
Value applyFunction(Context &context, Fn fn, llvm::ArrayRef<Value> operands,
                    std::string_view what = "this", bool fast = false);

Value unaryOperator(Context &context, std::string_view symbol, const Value &operand);
Value binaryOperator(Context &context, std::string_view symbol, const Value &left,
                     const Value &right);

} // namespace tile::frontend
