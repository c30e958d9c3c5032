// Where a command writes its result.
#pragma once

#include "runtime/support/Files.h"

namespace tile::cli {

/// A file, or stdout where `path` is empty or "-". The file keeps what it held until the first
/// write. Nothing is buffered.
class Output {
public:
  explicit Output(std::string path);
  void write(std::string_view data);

private:
  std::string path;
  rt::Descriptor file;
  bool hasWritten = false;
};

void writeOutput(const std::string &path, std::string_view data);

} // namespace tile::cli
