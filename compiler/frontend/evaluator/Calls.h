// Matches arguments to parameters, and calls whatever can be called.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

struct Argument {
  Value value;
  Position position;
  std::string_view label;
};

Value evaluateCall(Context &context, const ast::Expression &call);
/// Gives nothing where the callee returns nothing.
Value call(Context &context, const Value &callee, std::vector<Argument> arguments);

/// Checks a value against a declared type, and widens or broadcasts it to that. A type without a
/// shape admits any.
Value conformToType(Context &context, const Value &value, const ast::TypeSyntax &type,
                    const std::string &what);

} // namespace tile::frontend
