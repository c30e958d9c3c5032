// Reads the little that the runtime needs from PTX, and joins two modules into one.
#pragma once

#include <string>

namespace tile::rt {

/// The oldest CUDA that reads this PTX, as `Driver::version`.
int cudaVersionFor(std::string_view ptx);
bool hasLineInfo(std::string_view ptx);

/// Adds `library`'s code to `ptx`, as the definitions of the functions that `ptx` declares
/// `.extern`. All of the library's other names get `prefix`, so that they clash with nothing.
///
/// A linker would do this too, but it makes ptxas assemble each part alone, and then nothing is
/// inlined.
std::string splice(std::string_view ptx, std::string_view library, std::string_view prefix);

/// The first function that `ptx` declares `.extern` and the driver does not provide, if any.
std::string firstUndefined(std::string_view ptx);

} // namespace tile::rt
