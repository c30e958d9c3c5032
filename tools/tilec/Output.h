// Where a command writes its result.
#pragma once

#include "runtime/support/Files.h"

namespace tile::cli {

/// A file that starts empty, or stdout where `path` is empty or "-". Nothing is buffered.
class Output {
public:
  explicit Output(std::string path);
  void write(std::string_view data) const;

private:
  std::string path;
  rt::Descriptor file;
};

void writeOutput(const std::string &path, std::string_view data);

} // namespace tile::cli
