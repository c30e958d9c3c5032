// Where a command writes its result.
#pragma once

#include "protocol/Request.h"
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

/// Files that are written whole. A plain file keeps what it held until `commit`, so a failure costs
/// none of them. Anything else, or one in a closed folder, is written at once.
class Outputs {
public:
  void add(const std::string &path, std::string_view data);
  void commit();

private:
  std::vector<rt::Replacement> pending;
};

void writeOutput(const std::string &path, std::string_view data);

/// Refuses a path that names one of the sources.
void protectSources(const std::string &path, const Sources &sources);

} // namespace tile::cli
