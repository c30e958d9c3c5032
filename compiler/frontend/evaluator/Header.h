// The parameters and clauses of an entry point.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Declares the names that the header binds, and enters a kernel's grid. The caller provides the
/// frame. Without bindings the result describes the header, but for `Dimension::compiledIn`, which
/// depends on the body too.
Entry evaluateHeader(Context &context, const ast::Declaration &entry);

} // namespace tile::frontend
