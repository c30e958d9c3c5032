// Numbers as callers give them: a bool, an i64, a u64 or an f64, yet to meet its parameter's type.
#pragma once

#include "protocol/Scalar.h"

namespace tile::rt {

/// "true", "-3", "1e-6", "inf".
std::optional<Scalar> parseNumber(std::string_view text);

/// Gives nothing where more than rounding would be lost.
std::optional<Scalar> fitNumber(Scalar number, DType type);

} // namespace tile::rt
