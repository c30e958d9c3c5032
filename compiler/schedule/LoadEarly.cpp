// A small load in a loop of products, such as one of scales, is not worth a ring. Threads would
// then wait for memory on every trip, so each trip loads the next one's, and passes it on in
// registers.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Lookahead.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// Of a tile, which must be a column: a row is held many times over by an accumulator's threads.
constexpr int64_t mostElements = 256;

bool isSmall(LoadOp load) {
  ArrayRef<int64_t> shape = shapeOf(load.getType());
  return elementCount(shape) == 1 || (elementCount(shape) <= mostElements && shape.back() == 1);
}

void loadEarly(scf::ForOp loop) {
  Lookahead lookahead(loop.getInductionVar());
  SmallVector<LoadOp> loads;
  for (LoadOp load : loop.getOps<LoadOp>())
    if (isSmall(load) && isUnchanging(tensorOf(load)) && lookahead.canPredict(load))
      loads.push_back(load);
  if (loads.empty())
    return;

  // Every access is safe, so nothing guards the loads for trips that never come.
  TileBuilder builder(loop);
  auto loadAt = [&](Value index) {
    return llvm::map_to_vector(loads, [&](LoadOp load) {
      SmallVector<Value> operands = lookahead.operandsAt(load, index, builder);
      Operation *copy = builder.clone(*load);
      copy->setOperands(operands);
      return Value(copy->getResult(0));
    });
  };
  SmallVector<Value> first = loadAt(loop.getLowerBound());
  builder.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> next = loadAt(builder.map(Fn::Add, {loop.getInductionVar(), loop.getStep()}));
  IRRewriter rewriter(loop.getContext());
  (void)loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
        for (auto [load, value] : llvm::zip(loads, carried)) {
          remark(load) << "loaded one trip early";
          rewriter.replaceOp(load, value);
        }
        return next;
      });
}

} // namespace

LogicalResult loadEarly(KernelOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (!loop.getOps<MmaStartOp>().empty() && !isPointLoop(loop))
      loops.push_back(loop);
  });
  for (scf::ForOp loop : loops)
    loadEarly(loop);
  return success();
}

} // namespace tile
