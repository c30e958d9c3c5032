// NumPy's .npy format.
#pragma once

#include "tools/tilec/Array.h"

namespace tile::cli {

/// Versions 1 to 3, either byte order, and C or Fortran order.
Array decodeNpy(std::string_view file);

/// Types that NumPy lacks are written as f32, which holds them exactly.
std::string encodeNpy(const Array &array);

} // namespace tile::cli
