// Gives the threads that load, store or add an accumulator-shaped tile longer runs of each row.
#pragma once

#include "compiler/analysis/ScalarFacts.h"

namespace tile {

/// Of an access that takes vectors; leaves it as it is where that gains nothing. The threads that
/// touch an element change, so it must not have been ordered with others yet, or need no order.
void lengthenRunsOf(AccessOp access, ScalarFacts &facts);

} // namespace tile
