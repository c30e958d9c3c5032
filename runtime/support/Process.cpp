#include "runtime/support/Process.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace tile::rt {
namespace {

/// Its number is above those that the child's descriptors get, so that none is overwritten.
Descriptor memoryFile() {
  Descriptor file(memfd_create("tilec", MFD_CLOEXEC));
  return Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, 5));
}

std::string contents(const Descriptor &file) {
  lseek(file.get(), 0, SEEK_SET);
  return readAll(file).value_or("");
}

/// Leaves the child to be waited for.
bool endsWithin(pid_t child, std::chrono::milliseconds limit) {
  using namespace std::chrono;
  for (auto deadline = steady_clock::now() + limit; steady_clock::now() < deadline;) {
    siginfo_t state{};
    if (waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0)
      return true;
    std::this_thread::sleep_for(2ms);
  }
  return false;
}

} // namespace

std::optional<ProcessResult> runProcess(const std::vector<std::string> &command,
                                        std::string_view input,
                                        std::optional<std::chrono::milliseconds> timeLimit) {
  Descriptor in = memoryFile();
  Descriptor out = memoryFile();
  Descriptor printed = memoryFile();
  if (!in || !out || !printed || !writeAll(in, input))
    return std::nullopt;
  lseek(in.get(), 0, SEEK_SET);

  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, printed.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, printed.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, in.get(), 3);
  posix_spawn_file_actions_adddup2(&actions, out.get(), 4);
  // An empty environment keeps the host's LD_PRELOAD and profiler hooks out of the child.
  char *noVariables[] = {nullptr};
  pid_t child = 0;
  errno = posix_spawn(&child, words[0], &actions, nullptr, words.data(), noVariables);
  bool started = errno == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!started)
    return std::nullopt;

  bool timedOut = timeLimit && !endsWithin(child, *timeLimit);
  if (timedOut)
    kill(child, SIGKILL);
  // A host that ignores SIGCHLD makes the wait fail once the child has ended. The status is then
  // lost, and callers go by the output.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return ProcessResult{status == 0, timedOut, contents(out), contents(printed)};
}

} // namespace tile::rt
