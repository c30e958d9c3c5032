#include "tools/tilec/Output.h"

#include "runtime/support/Error.h"

#include <fcntl.h>
#include <iostream>

namespace tile::cli {

using namespace rt;

Output::Output(std::string given) : path(std::move(given)) {
  if (path.empty() || path == "-")
    return;
  file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file)
    fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "': ", errnoText());
}

void Output::write(std::string_view data) const {
  if (!file)
    std::cout << data << std::flush;
  else if (!writeAll(file, data))
    fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "': ", errnoText());
}

void writeOutput(const std::string &path, std::string_view data) { Output(path).write(data); }

} // namespace tile::cli
