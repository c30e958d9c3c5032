#pragma once

#include "protocol/CompilerApi.h"

namespace tile {

/// The paths that a text names in `import` and `from`. It never fails.
std::vector<Reference> findReferences(std::string_view text);

} // namespace tile
