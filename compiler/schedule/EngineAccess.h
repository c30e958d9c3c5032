// Which accesses the copy engine can do.
#pragma once

#include "compiler/analysis/ScalarFacts.h"

namespace tile {

/// Why the copy engine cannot do this access; empty if it can.
llvm::StringRef whyNotTma(AccessOp access, ScalarFacts &facts);

} // namespace tile
