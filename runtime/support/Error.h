// Inside the runtime a failure is an exception. The C interface turns it into a status.
#pragma once

#include "runtime/support/Text.h"
#include "tile/tile.h"

#include <stdexcept>

namespace tile::rt {

struct Error : std::runtime_error {
  Error(tile_status status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  tile_status status;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(tile_status status, const Parts &...parts) {
  throw Error(status, cat(parts...));
}

} // namespace tile::rt
