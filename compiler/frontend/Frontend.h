// From .tile source to a module's signature, and to the tile dialect.
//
// One evaluator serves both. It walks a declaration with every `fn` inlined, and computes with
// whatever is known. `generate` knows types and constants, and emits ops on the way. `describe`
// knows none: a type is then a set of candidates and an extent a symbolic term, and it reports only
// what no binding could put right. So the two cannot disagree about a rule.
//
// Each folder uses only those before it: syntax/ reads text, values/ says what is known at compile
// time, evaluator/ walks the tree, and check/ drives it over a module that has no bindings.
#pragma once

#include "compiler/frontend/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tile {

/// Checks every entry point of the root file, and those that its hosts call. There may be warnings
/// in `diagnostics` after a success.
std::optional<ModuleSignature> describe(const Sources &sources, Diagnostics &diagnostics);

/// A module of one verified `tile.kernel`, or null after an error.
mlir::OwningOpRef<mlir::ModuleOp> generate(mlir::MLIRContext &context, const Sources &sources,
                                           const Specialization &specialization,
                                           Diagnostics &diagnostics);

} // namespace tile
