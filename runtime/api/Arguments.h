// From the structs of tile.h to the runtime's own.
#pragma once

#include "runtime/binding/Interface.h"

namespace tile::rt {

std::optional<DType> fromPublic(tile_dtype dtype);
tile_dtype toPublic(DType type);

/// Opens the frame, puts the arguments in it, and gives the device that the tensors are on.
tile_device readArguments(const Interface &interface, const tile_arg *args, size_t count,
                          Frame &frame);

/// Reads a struct of any version. Fields that the caller's lacks are zero, and those that only the
/// caller's has must be.
template <typename T>
T readVersioned(const T *given, const char *type) {
  T value{};
  if (!given)
    return value;
  if (given->struct_size < sizeof(size_t) || given->struct_size > 4096)
    fail(TILE_ERROR_ARGUMENT, "the struct_size of a ", type, " is ", given->struct_size,
         "; set it to sizeof(", type, ')');
  std::memcpy(&value, given, std::min(given->struct_size, sizeof value));
  for (size_t i = sizeof value; i < given->struct_size; ++i)
    if (reinterpret_cast<const char *>(given)[i])
      fail(TILE_ERROR_ARGUMENT, "a ", type, " sets a field that this older library lacks");
  return value;
}

} // namespace tile::rt
