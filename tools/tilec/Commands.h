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
  std::vector<std::string> transposed;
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

struct BenchOptions {
  Selection selection; ///< Its pins are a sweep.
  std::string device = "cuda";
  std::vector<std::string> inputs;
  uint64_t seed = 0;
  int runs = 25;
  bool graph = false;
  bool trials = false;
  std::string format = "table";
  std::string output;
};

struct BuildOptions {
  std::string file;
  std::vector<std::string> kernels;
  std::vector<std::string> pins; ///< A sweep.
  std::vector<std::string> architectures{"sm_90a"};
  std::vector<std::string> absent;
  std::vector<std::string> transposed;
  std::string output;
  std::string depfile;
};

struct ServeOptions {
  std::string socket;
  int jobs = 0; ///< Zero is one for each core.
  int timeLimitSeconds = 120;
  std::string maxRequest = "64M";
};

void check(const Selection &selection);
void compile(const CompileOptions &options);
void explain(const CompileOptions &options);
void run(const RunOptions &options);
void bench(const BenchOptions &options);
void build(const BuildOptions &options);
void lsp();

void listCache(const std::string &format);
void showCacheStats();
/// An empty `size` is the cache's cap.
void pruneCache(const std::string &size);
void exportTunings(const std::string &path);
void importTunings(const std::string &path);

void serve(const ServeOptions &options);
/// What the service runs for each request.
void serveOne(const std::string &library, const std::string &identity);

} // namespace tile::cli
