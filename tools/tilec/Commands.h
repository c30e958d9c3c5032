// The subcommands, with their options as parsed. Each throws an `rt::Error` to fail.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tile::cli {

/// Ends the program with status 2.
struct UsageError {
  std::string message;
};

/// Which entry point, with which pins.
struct Selection {
  std::string file;
  std::string kernel;
  std::vector<std::string> pins;
  bool check = false;
};

struct CompileOptions {
  Selection selection;
  std::string architecture = "sm_90a";
  std::vector<std::string> absent;
  std::string emit = "ptx";
  std::string output;
};

struct RunOptions {
  Selection selection;
  std::string device; ///< Empty for a GPU if there is one, else the CPU.
  std::vector<std::string> inputs;
  std::vector<std::string> saves;
  uint64_t seed = 0;
  bool counters = false;
};

void check(const Selection &selection);
void compile(const CompileOptions &options);
void explain(const CompileOptions &options);
void run(const RunOptions &options);

} // namespace tile::cli
