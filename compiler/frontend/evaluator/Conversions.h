// Getting a value into the kind and the element type that its use needs. `what` names that use in
// messages.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Fails with "`what` must be `wanted`, but is ...".
[[noreturn]] void failKind(Context &context, const Value &value, std::string_view what,
                           std::string_view wanted);
Value asTile(Context &context, const Value &value, std::string_view what);
Value asBools(Context &context, const Value &value, std::string_view what);
Value asCondition(Context &context, const Value &value, std::string_view what);
/// A scalar or tile of integers, as i64.
Value asIndices(Context &context, const Value &value, std::string_view what);
Value asIndex(Context &context, const Value &value, std::string_view what);
TypeSet asType(Context &context, const Value &value, std::string_view what);

/// Fails unless `term` is constant. Without bindings, has the dimensions in it compiled in.
void requireConstant(Context &context, const Term *term, std::string_view what);
/// A constant bool, or false if not given. Without bindings it may have no value.
Value asFlag(Context &context, const Value &value, std::string_view what);
/// For a flag that has no say in types or shapes.
bool isSet(Context &context, const Value &flag, std::string_view what);

/// Gives every literal in `value` its default type.
Value settle(Context &context, Value value);
/// The type that operands meet in.
TypeSet commonType(Context &context, llvm::ArrayRef<Value> operands, std::string_view what);
/// An explicit cast.
Value cast(Context &context, const Value &value, TypeSet type);
/// Under which bindings of a type variable a literal fits in it. True for anything else.
Value literalFits(Context &context, const Value &value, TypeSet type);
/// As `cast`, but a literal must fit.
Value convertTo(Context &context, const Value &value, TypeSet type);
/// As `convertTo`, but nothing may narrow.
Value widenTo(Context &context, const Value &value, TypeSet type, std::string_view what);

} // namespace tile::frontend
