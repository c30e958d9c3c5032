// Runs another program, without a fork of the host and without a file on disk.
#pragma once

#include "runtime/support/Files.h"

#include <chrono>
#include <vector>

namespace tile::rt {

/// The paths at which the program finds its input and writes its output.
constexpr const char *processInput = "/proc/self/fd/3";
constexpr const char *processOutput = "/proc/self/fd/4";

struct ProcessResult {
  bool succeeded = false;
  bool timedOut = false;
  std::string output;
  std::string printed; ///< On stdout and stderr.
};

/// Gives nothing if the program cannot be started. `command` starts with its path. A program that
/// passes `timeLimit` is killed.
std::optional<ProcessResult> runProcess(const std::vector<std::string> &command,
                                        std::string_view input = {},
                                        std::optional<std::chrono::milliseconds> timeLimit = {});

} // namespace tile::rt
