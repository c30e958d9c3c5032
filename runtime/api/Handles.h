// What the opaque handles of tile.h are. Each keeps alive what it depends on.
#pragma once

#include "runtime/launch/Program.h"

struct tile_context {
  std::shared_ptr<tile::rt::Context> context;
};

struct tile_module {
  std::shared_ptr<tile::rt::Program> program;
};

struct tile_kernel {
  std::shared_ptr<tile::rt::Program> program;
  tile::rt::Kernel &kernel;
};
