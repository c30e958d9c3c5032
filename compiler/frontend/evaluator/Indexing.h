// Spans, and the accesses that index a tensor or a tile. A `place` is a `Value::Kind::Place`, and
// an option that is not given is `Value::Kind::Nothing`.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

Value makeSpan(const Value &start, const Term *size, const Value &limit);
/// The span that trip `start` of a `tiles(...)` covers; for a range, `start` itself.
Value elementAt(const Value &sequence, const Value &start);
/// `.start`, `.shape` and the like.
Value member(Context &context, const Value &owner, std::string_view name);

/// The indices of a place, with `:` for each axis that they leave out.
std::vector<Value> completeIndices(Context &context, const Value &place);

Value read(Context &context, const Value &place, const Value &mask = {}, const Value &pad = {});
void write(Context &context, const Value &place, const Value &value, const Value &mask = {});
/// `name` is the built-in's. `fn` says which types it suits.
Value atomicUpdate(Context &context, std::string_view name, Fn fn, const Value &place,
                   const Value &value, const Value &expected, const Value &mask);

} // namespace tile::frontend
