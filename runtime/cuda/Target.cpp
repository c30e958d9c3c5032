#include "runtime/cuda/Target.h"

#include "protocol/Architecture.h"
#include "runtime/support/Error.h"

namespace tile::rt {

Target targetNamed(std::string_view architecture) {
  if (architecture == "sm_90")
    architecture = "sm_90a";
  if (!findArchitecture(architecture))
    fail(TILE_ERROR_ARGUMENT, "there is no architecture '", architecture, "'; there are ",
         join(architectures, ", ", std::mem_fn(&Architecture::name)));
  return {std::string(architecture), std::string(architecture)};
}

} // namespace tile::rt
