#include "compiler/interpreter/Interpreter.h"

#include "compiler/interpreter/Machine.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace tile {
namespace interpreter {
namespace {

/// Whether the order of the blocks shows in a correct kernel's results.
bool dependsOnOrder(KernelOp kernel) {
  return kernel
      .walk([](mlir::Operation *op) {
        return llvm::isa<AtomicOp, PrintOp>(op) ? mlir::WalkResult::interrupt()
                                                : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

/// Runs the points from `first` on, on every core. Throws the fault of the lowest point.
void runInParallel(Machine &machine, KernelOp kernel, int64_t first) {
  int threadCount = llvm::hardware_concurrency().compute_thread_count();
  int64_t points = machine.pointCount();
  int64_t batch = std::max<int64_t>(1, points / (64 * threadCount));
  std::atomic<int64_t> next = first;
  std::mutex mutex;
  std::map<int64_t, std::exception_ptr> faults;

  auto work = [&](Machine &own) {
    for (int64_t point = 0; (point = next.fetch_add(batch)) < points;) {
      try {
        for (int64_t end = std::min(points, point + batch); point < end; ++point)
          own.runPoint(point);
      } catch (...) {
        std::scoped_lock lock(mutex);
        faults[point] = std::current_exception();
        next = points;
      }
    }
  };
  {
    std::deque<Machine> machines;
    std::vector<std::jthread> threads;
    try {
      for (int64_t index = 1; index < std::min<int64_t>(threadCount, points - first); ++index)
        threads.emplace_back(work, std::ref(machines.emplace_back(kernel, machine.request)));
    } catch (const std::exception &) {
      // Without memory or leave for one more thread, fewer do the work.
      threads.shrink_to_fit();
    }
    work(machine);
  }
  if (!faults.empty())
    std::rethrow_exception(faults.begin()->second);
}

void run(KernelOp kernel, const InterpretRequest &request) {
  using Clock = std::chrono::steady_clock;
  Machine machine(kernel, request);
  bool mayUseThreads = !request.specialization.check && !dependsOnOrder(kernel);
  // Short launches are over before threads would have started.
  Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(10);
  for (int64_t point = 0; point < machine.pointCount(); ++point) {
    if (mayUseThreads && Clock::now() > deadline)
      return runInParallel(machine, kernel, point);
    machine.runPoint(point);
  }
}

} // namespace
} // namespace interpreter

mlir::LogicalResult interpret(KernelOp kernel, const InterpretRequest &request,
                              Diagnostics &diagnostics) {
  try {
    interpreter::run(kernel, request);
    return mlir::success();
  } catch (const interpreter::Fault &fault) {
    diagnostics.error(fault.op->getLoc(), fault.message);
    if (fault.other)
      for (const SourcePosition &position : positionsOf(fault.other->getLoc()))
        diagnostics.note(position, "the other access is here");
  } catch (const std::bad_alloc &) {
    diagnostics.error(kernel.getLoc(), "there is not enough memory to run this on the CPU");
  }
  return mlir::failure();
}

} // namespace tile
