#include "tools/tilec/Output.h"

#include "runtime/support/Error.h"

#include <cerrno>
#include <fcntl.h>
#include <iostream>
#include <unistd.h>
#include <utility>

namespace tile::cli {

using namespace rt;

Output::Output(std::string given) : path(std::move(given)) {
  if (path.empty() || path == "-")
    return;
  file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file)
    fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "': ", errnoText());
}

void Output::write(std::string_view data) {
  if (!file) {
    std::cout << data << std::flush;
    return;
  }
  // EINVAL is the answer of a pipe or a device, which has nothing to remove.
  bool isReady =
      std::exchange(hasWritten, true) || ftruncate(file.get(), 0) == 0 || errno == EINVAL;
  if (!isReady || !writeAll(file, data))
    fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "': ", errnoText());
}

void writeOutput(const std::string &path, std::string_view data) { Output(path).write(data); }

} // namespace tile::cli
