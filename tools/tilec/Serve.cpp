// tilec serve: compiles for the processes of one user on one machine. Each request runs in a
// process of its own, so a crash or a hang costs only that request.
#include "runtime/compiler/ServiceCompiler.h"
#include "runtime/support/Process.h"
#include "tools/tilec/Output.h"
#include "tools/tilec/Session.h"

#include <csignal>
#include <future>
#include <iostream>
#include <semaphore>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace tile::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto clientWait = 10s;
constexpr int maxConnections = 256;
constexpr size_t keptBytes = 256 << 20;

std::string refusal(const std::string &why) {
  return toJson(Reply{ReplyStatus::BadRequest, "the compile service: " + why});
}

void note(const std::string &line) { std::cerr << "tilec serve: " + line + '\n'; }

class Service {
public:
  explicit Service(const ServeOptions &options)
      : timeLimit(options.timeLimitSeconds),
        maxRequestBytes(parseByteSize(options.maxRequest, "--max-request")),
        workers(options.jobs ? options.jobs : coreCount()) {
    if (compiler.identity() == LocalCompiler::missing)
      fail(TILE_ERROR_COMPILER, "there is no compiler at ", compiler.path);
  }

  void converse(const Socket &client) {
    client.setTimeout(clientWait);
    if (!client.send(cat(serviceGreeting, compiler.identity())))
      return;
    if (std::optional<std::string> request = client.receive(maxRequestBytes))
      client.send(answer(*request));
    else if (errno == EMSGSIZE)
      client.send(refusal("a request may have up to " + byteSize(maxRequestBytes)));
  }

private:
  /// Equal requests share one reply, while it is being made and for as long as there is room.
  std::string answer(const std::string &request) {
    Digest key = digestOf({request});
    std::promise<std::string> promise;
    std::unique_lock lock(mutex);
    auto [known, isNew] = replies.emplace(key, promise.get_future());
    std::shared_future<std::string> reply = known->second;
    lock.unlock();
    if (!isNew)
      return reply.get();

    bool worthKeeping = false;
    promise.set_value(work(request, worthKeeping));
    lock.lock();
    if (!worthKeeping) {
      replies.erase(key);
      return reply.get();
    }
    kept.emplace_back(key, reply.get().size());
    for (bytes += kept.back().second; bytes > keptBytes; kept.pop_front()) {
      replies.erase(kept.front().first);
      bytes -= kept.front().second;
    }
    return reply.get();
  }

  std::string work(const std::string &text, bool &worthKeeping) {
    std::string error;
    std::optional<Request> request = parseRequest(text, error);
    if (!request)
      return refusal(error);
    if (std::holds_alternative<InterpretRequest>(*request))
      return refusal("it runs no kernels");
    const auto *compile = std::get_if<CompileRequest>(&*request);
    std::string what = compile ? "compile " + compile->specialization.entry : "parse";

    workers.acquire();
    auto start = Clock::now();
    std::optional<ProcessResult> result = runProcess(
        {"/proc/self/exe", "serve-one", compiler.path, compiler.identity()}, text, timeLimit);
    std::string problem = result ? "" : "the compiler cannot start: " + errnoText();
    workers.release();
    if (result && result->timedOut)
      problem = cat("the compiler ran past its limit of ", timeLimit.count(), " s");
    else if (result && !result->succeeded)
      problem = cat("the compiler crashed\n", trim(result->printed));
    note(cat(what, ": ", problem.empty() ? fixed(millisecondsSince(start), 0) + " ms" : problem));
    worthKeeping = problem.empty();
    return worthKeeping ? std::move(result->output) : refusal(problem);
  }

  LocalCompiler compiler;
  std::chrono::seconds timeLimit;
  uint64_t maxRequestBytes;
  std::counting_semaphore<> workers;

  std::mutex mutex;
  std::map<Digest, std::shared_future<std::string>> replies;
  std::deque<std::pair<Digest, size_t>> kept; ///< The oldest first.
  size_t bytes = 0;
};

Socket listenAt(const std::string &path) {
  // A service that was killed leaves its socket behind.
  struct stat status;
  if (lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) && !Socket::connect(path, 1s) &&
      errno == ECONNREFUSED)
    unlink(path.c_str());
  std::optional<Socket> socket = Socket::listen(path);
  if (!socket)
    fail(TILE_ERROR_ARGUMENT, "cannot listen at '", path, "': ", errnoText());
  return std::move(*socket);
}

const char *socketToRemove = nullptr;

} // namespace

void serve(const ServeOptions &options) {
  Service service(options);
  Socket socket = listenAt(options.socket);
  socketToRemove = options.socket.c_str();
  for (int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int) {
      unlink(socketToRemove);
      _exit(0);
    });
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  note("listening at " + options.socket);

  std::counting_semaphore<> room(maxConnections);
  for (;;) {
    std::optional<Socket> client = socket.accept();
    if (!client) {
      std::this_thread::sleep_for(10ms); // Out of descriptors, most likely.
      continue;
    }
    room.acquire();
    try {
      std::thread([&, connection = std::move(*client)] {
        try {
          service.converse(connection);
        } catch (const std::exception &error) {
          note(error.what());
        }
        room.release();
      }).detach();
    } catch (const std::system_error &error) {
      note(error.what());
      room.release();
    }
  }
}

void serveOne(const std::string &library, const std::string &identity) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  LocalCompiler compiler(library);
  if (compiler.identity() != identity)
    fail(TILE_ERROR_COMPILER, library, " has changed since the service started");
  writeOutput(processOutput, compiler.exchange(readFile(processInput).value_or("")));
}

} // namespace tile::cli
