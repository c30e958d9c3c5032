// One thread's copy of a kernel: a buffer for each value, and a closure over buffers for each op.
// Shapes are static, so everything but the arithmetic is settled before the first block runs.
#pragma once

#include "compiler/interpreter/Elements.h"
#include "dialect/Ops.h"
#include "protocol/Request.h"

#include <deque>

namespace tile::interpreter {

/// Thrown to end the run.
struct Fault {
  mlir::Operation *op;
  std::string message;
  mlir::Operation *other = nullptr;
};

using Step = std::function<void()>;

struct Steps : std::vector<Step> {
  void operator()() const {
    for (const Step &step : *this)
      step();
  }
};

/// Finds elements that one block writes and another touches. Blocks must run one after another.
class ConflictFinder {
public:
  enum Use : uint8_t { Read, Write, Atomic };
  struct Visit {
    int64_t point = -1;
    mlir::Operation *op = nullptr;
  };

  /// Gives the earlier visit that this one conflicts with, or null.
  const Visit *record(const void *address, Use use, Visit visit);

private:
  /// The first of each use is enough: if that was by this block, so were all since.
  llvm::DenseMap<const void *, std::array<Visit, 3>> firstVisits;
};

class Machine {
public:
  /// Runs what stands before the grid.
  Machine(KernelOp kernel, const InterpretRequest &request);

  int64_t pointCount() const { return points; }
  void runPoint(int64_t point);

  /// Elements in row-major order, each as it is in memory.
  std::byte *bufferOf(mlir::Value value);
  /// Valid while the op that is being prepared runs.
  std::byte *temporary(size_t bytes);
  /// The value with the given shape, which may take a step.
  const std::byte *broadcast(mlir::Value value, llvm::ArrayRef<int64_t> shape, Steps &steps);
  /// The terminator is left to the caller.
  Steps prepare(mlir::Block &block);
  /// " in block (1, 0)", or nothing without a grid.
  std::string describePoint(int64_t point) const;

  const InterpretRequest &request;
  int64_t currentPoint = 0;
  std::optional<ConflictFinder> conflicts;

private:
  void prepare(mlir::Operation *op, Steps &steps);
  void prepareFor(mlir::scf::ForOp op, Steps &steps);
  void prepareWhile(mlir::scf::WhileOp op, Steps &steps);
  Steps prepareWithResults(mlir::Block &block, mlir::ValueRange results);
  Steps copies(mlir::ValueRange from, mlir::ValueRange to);
  std::byte *allocate(size_t bytes);

  std::deque<std::vector<std::byte>> storage;
  std::map<size_t, std::vector<std::byte *>> spare;
  std::vector<std::pair<size_t, std::byte *>> temporaries;
  llvm::DenseMap<mlir::Value, std::byte *> buffers;
  Steps body;
  llvm::SmallVector<int64_t> extents;
  llvm::SmallVector<std::byte *> indices;
  int64_t points = 1;
};

size_t bytesOf(mlir::Value value);
Strides rowMajorStrides(llvm::ArrayRef<int64_t> shape);

// Each adds the steps of its ops.
void prepareAccess(Machine &machine, AccessOp op, Steps &steps);
void prepareMap(Machine &machine, MapOp op, Steps &steps);
void prepareMma(Machine &machine, MmaOp op, Steps &steps);
void prepareReduce(Machine &machine, ReduceOp op, Steps &steps);
void prepareScan(Machine &machine, ScanOp op, Steps &steps);
void preparePermute(Machine &machine, PermuteOp op, Steps &steps);
void prepareConcat(Machine &machine, ConcatOp op, Steps &steps);
void preparePrint(Machine &machine, PrintOp op, Steps &steps);
void prepareAssert(Machine &machine, AssertOp op, Steps &steps);

} // namespace tile::interpreter
