#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Never gives poison, nothing or a place.
Value evaluate(Context &context, const ast::Expression &expression);
/// An index expression, without reading the elements.
Value evaluatePlace(Context &context, const ast::Expression &expression);
/// A call or an `if` that stands as a statement.
void evaluateForEffect(Context &context, const ast::Expression &expression);

Value evaluateConstant(Context &context, const ast::Declaration &constant);

} // namespace tile::frontend
