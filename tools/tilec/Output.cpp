#include "tools/tilec/Output.h"

#include "runtime/support/Error.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <iostream>
#include <unistd.h>
#include <utility>

namespace tile::cli {

using namespace rt;
namespace fs = std::filesystem;

namespace {

bool isStdout(const std::string &path) { return path.empty() || path == "-"; }

/// Such a link stands for an open descriptor, which a rename would leave with the old file.
bool namesDescriptor(const std::string &path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

[[noreturn]] void failToWrite(const std::string &path) {
  fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "': ", errnoText());
}

} // namespace

Output::Output(std::string given) : path(std::move(given)) {
  if (isStdout(path))
    return;
  file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file)
    failToWrite(path);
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
    failToWrite(path);
}

void Outputs::add(const std::string &path, std::string_view data) {
  std::error_code error;
  fs::file_status old = fs::status(path, error);
  bool isPlain =
      fs::is_regular_file(old) && !namesDescriptor(path) && access(path.c_str(), W_OK) == 0;
  if (isStdout(path) || (!isPlain && fs::exists(fs::symlink_status(path, error))))
    return Output(path).write(data);

  std::string target = isPlain ? fs::canonical(path).string() : path;
  std::optional<Replacement> replacement = Replacement::write(target, data);
  if (!replacement && (errno == EACCES || errno == EROFS || errno == ENAMETOOLONG))
    return Output(path).write(data);
  if (!replacement)
    failToWrite(path);
  if (isPlain)
    fs::permissions(replacement->partial, old.permissions(), error);
  pending.push_back(std::move(*replacement));
}

void Outputs::commit() {
  for (Replacement &replacement : pending)
    if (!replacement.publish())
      failToWrite(replacement.path);
}

void writeOutput(const std::string &path, std::string_view data) {
  Outputs outputs;
  outputs.add(path, data);
  outputs.commit();
}

void protectSources(const std::string &path, const Sources &sources) {
  std::error_code error;
  for (const SourceFile &source : sources)
    if (!isStdout(path) && fs::equivalent(path, source.path, error))
      fail(TILE_ERROR_ARGUMENT, "cannot write '", path, "', which is a source");
}

} // namespace tile::cli
