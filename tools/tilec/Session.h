// What most subcommands start with: a loaded file, and the kernel that the options select.
#pragma once

#include "runtime/cache/DiskStore.h"
#include "runtime/launch/Program.h"
#include "tools/tilec/Commands.h"

namespace tile::cli {

using namespace rt;

class Session {
public:
  explicit Session(Selection selection, Settings settings = resolveSettings({}));

  /// `morePins` take the place of those that were given.
  Kernel &kernel(const Pins &morePins = {});
  Context &context() const { return *program.module.context; }

  const Selection selection;
  Program program;
};

/// "NAME=VALUE", which the command line has already checked.
std::pair<std::string, std::string> splitAssignment(const std::string &text);

std::map<Key, Tuning> tuningsIn(DiskStore &store);

} // namespace tile::cli
