#include "runtime/cuda/Assembler.h"

#include "runtime/cuda/PtxText.h"
#include "runtime/cuda/Toolkit.h"
#include "runtime/support/Error.h"
#include "runtime/support/Installation.h"
#include "runtime/support/Process.h"

#include <cstdio>
#include <mutex>

namespace tile::rt {
namespace {

/// As `Driver::version`, or 0 for a program that is no ptxas.
int ptxasVersion(const std::string &path) {
  static std::mutex mutex;
  static auto *versions = new std::map<std::string, int>;
  std::lock_guard lock(mutex);
  auto [known, isNew] = versions->emplace(path, 0);
  if (isNew) {
    std::string text = runProcess({path, "--version"}).value_or(ProcessResult()).printed;
    int major = 0;
    int minor = 0;
    if (size_t at = text.find("release "); at != std::string::npos)
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
      if (std::sscanf(text.c_str() + at, "release %3d.%2d", &major, &minor) == 2)
        known->second = major * 1000 + minor * 10;
  }
  return known->second;
}

std::vector<std::string> ptxasPaths() {
  std::vector<std::string> paths;
  for (const std::string &root : toolkitRoots())
    paths.push_back(root + "bin/ptxas");
  for (const std::string &folder : split(environment("PATH"), ':'))
    if (folder.starts_with('/'))
      paths.push_back(folder + "/ptxas");
  std::erase_if(paths, std::not_fn(isFile));
  return paths;
}

/// False where this ptxas cannot start or does not know the GPU.
bool runPtxas(const std::string &path, Code &code, const Target &target) {
  const Artifact &artifact = code.artifact();
  std::vector<std::string> command{path,         "-v", "-arch=" + target.machine,
                                   processInput, "-o", processOutput};
  if (hasLineInfo(artifact.code))
    command.emplace_back("-lineinfo");
  std::optional<ProcessResult> result = runProcess(command, artifact.code);
  if (!result || result->printed.find("'gpu-name'") != std::string::npos ||
      result->printed.find("could not be opened") != std::string::npos)
    return false;
  bool lacksRegisters = result->printed.find("Insufficient registers") != std::string::npos ||
                        result->printed.find("Register allocation failed") != std::string::npos;
  if (!result->succeeded || result->output.empty())
    fail(lacksRegisters ? TILE_ERROR_DOES_NOT_FIT : TILE_ERROR_COMPILER, path, " cannot assemble ",
         artifact.symbol, ":\n", trim(result->printed));
  code.cubin = std::move(result->output);
  code.assemblerLog = std::move(result->printed);
  return true;
}

} // namespace

void assemble(Code &code, const Target &target, const std::string &choice) {
  if (choice == "driver")
    return;
  if (!choice.empty()) {
    if (!runPtxas(choice, code, target))
      fail(TILE_ERROR_COMPILER, "TILE_ASSEMBLER is '", choice,
           "', which is neither 'driver' nor the path of a ptxas that knows ", target.machine);
    return;
  }
  for (const std::string &path : ptxasPaths()) {
    int version = ptxasVersion(path);
    if (version >= cudaVersionFor(code.artifact().code) && suitsDriver(version / 1000, target) &&
        runPtxas(path, code, target))
      return;
  }
}

} // namespace tile::rt
