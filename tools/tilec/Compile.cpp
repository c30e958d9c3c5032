// The subcommands that need no device: check, compile and explain.
#include "runtime/launch/Offline.h"
#include "tools/tilec/Output.h"
#include "tools/tilec/Session.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <regex>
#include <sstream>
#include <unistd.h>

namespace tile::cli {
namespace {

/// An entry that another run stored may have no cubin, or name another path in its line info.
Settings withoutCache(bool assembles) {
  Settings settings =
      resolveSettings({.cache_dir = "", .read_only_cache_dirs = "", .redis_url = ""});
  if (!assembles)
    settings.assembler = "driver";
  else if (settings.assembler == "driver")
    settings.assembler.clear();
  return settings;
}

/// The number that stands before `words` in the assembler's log.
std::optional<int> numberBefore(std::string_view log, std::string_view words) {
  size_t end = log.find(words);
  if (end == std::string_view::npos)
    return std::nullopt;
  size_t begin = log.find_last_not_of("0123456789", end - 1) + 1;
  return begin < end ? std::optional(std::stoi(std::string(log.substr(begin, end - begin))))
                     : std::nullopt;
}

void printResources(const Code &code) {
  const Artifact &artifact = code.artifact();
  auto row = [](const char *name) -> std::ostream & {
    return std::cout << "  " << std::left << std::setw(15) << name;
  };
  row("threads") << artifact.threads;
  if (artifact.cluster > 1)
    std::cout << " in each of a cluster of " << artifact.cluster << " blocks";
  std::cout << '\n';
  row("grid") << (artifact.persistent ? "persistent" : "not persistent") << ", "
              << artifact.pointsPerBlock << (artifact.pointsPerBlock > 1 ? " points" : " point")
              << " at a time in a block\n";
  row("shared memory") << artifact.sharedBytes +
                              numberBefore(code.assemblerLog, " bytes smem").value_or(0)
                       << " bytes\n";

  // The kernel's own figures follow this line; those of functions that it calls stand elsewhere.
  std::string_view log = code.assemblerLog;
  size_t own = log.find("Function properties for " + artifact.symbol);
  if (own == std::string_view::npos) {
    row("registers") << "not known, since no ptxas was found\n";
    return;
  }
  log.remove_prefix(own);
  row("registers") << numberBefore(log, " registers").value_or(0) << " for each thread\n";
  row("spills") << numberBefore(log, " bytes spill stores").value_or(0) << " bytes stored, "
                << numberBefore(log, " bytes spill loads").value_or(0) << " bytes loaded\n";
  for (const std::string &line : split(code.assemblerLog, '\n'))
    if (line.find("(C75") != std::string::npos || line.find("warning") != std::string::npos)
      row("ptxas") << trim(line.substr(line.find(':') + 1)) << '\n';
}

void printRemarks(const Artifact &artifact, const Sources &sources) {
  std::map<std::string, std::map<int, std::vector<std::string>>> remarks;
  for (const Remark &remark : artifact.remarks) {
    std::vector<std::string> &texts = remarks[remark.position.file][remark.position.line];
    if (std::ranges::count(texts, remark.text) == 0)
      texts.push_back(remark.text);
  }
  for (const auto &[path, byLine] : remarks) {
    std::vector<std::string> lines;
    if (auto file = std::ranges::find(sources, path, &SourceFile::path); file != sources.end()) {
      std::istringstream text(std::regex_replace(file->text, std::regex("\r\n?"), "\n"));
      for (std::string line; std::getline(text, line);)
        lines.push_back(line);
    }
    for (const auto &[number, texts] : byLine) {
      bool hasLine = number >= 1 && number <= std::ssize(lines);
      std::cout << '\n'
                << path << ':' << number << ": " << (hasLine ? trim(lines[number - 1]) : "");
      std::cout << "\n    " << join(texts, "\n    ") << '\n';
    }
  }
}

using Compiled = OfflineResult::Compiled;

std::vector<Compiled> compileDefaults(Session &session, const CompileOptions &options, Emit emit) {
  Kernel &kernel = session.kernel();
  Frame frame;
  kernel.interface.open(frame);
  bindAssumed(kernel.interface, frame, {options.absent, options.transposed});
  return compileOffline(kernel, frame, {targetNamed(options.architecture), emit}).defaults;
}

} // namespace

void check(const Selection &selection) { Session session(selection, withoutCache(false)); }

void compile(const CompileOptions &options) {
  bool wantsCubin = options.emit == "cubin";
  if (wantsCubin && options.output.empty() && isatty(STDOUT_FILENO))
    throw UsageError{"a cubin is not text; name a file with -o"};
  Emit emit = options.emit == "tile" ? Emit::Tile : options.emit == "llvm" ? Emit::Llvm : Emit::Ptx;
  Session session(options.selection, withoutCache(wantsCubin));
  protectSources(options.output, session.program.module.sources);
  std::vector<Compiled> results = compileDefaults(session, options, emit);

  if (wantsCubin && results.size() != 1)
    fail(TILE_ERROR_ARGUMENT, "this host makes ", results.size(),
         " calls, and a cubin holds one kernel; name it with -k");
  if (wantsCubin && results[0].code->cubin.empty())
    fail(TILE_ERROR_COMPILER, "a cubin needs a ptxas that knows ", options.architecture,
         ", and none was found. Install a CUDA toolkit, or set CUDA_HOME.");
  writeOutput(options.output, join(results, "\n", [&](const Compiled &result) {
                return wantsCubin ? result.code->cubin : result.code->artifact().code;
              }));
}

void explain(const CompileOptions &options) {
  Session session(options.selection, withoutCache(true));
  const char *gap = "";
  for (const Compiled &result : compileDefaults(session, options, Emit::Ptx)) {
    const Artifact &artifact = result.code->artifact();
    std::cout << std::exchange(gap, "\n") << result.request.specialization.entry << " for "
              << result.request.target.machine << ": "
              << Config{result.request.config.values, artifact.knobs}.str() << '\n';
    printResources(*result.code);
    printRemarks(artifact, session.program.module.sources);
  }
}

} // namespace tile::cli
