#include "compiler/schedule/Multicast.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Slice.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// Each block fetches whole periods of the swizzle.
bool canHalve(SharedType buffer) {
  return buffer.getExtent(buffer.getOuter()) % (2 * SharedType::swizzleRows) == 0;
}

} // namespace

std::optional<Pairing> findPairing(GridOp grid) {
  // Both blocks must walk the same way through their rings.
  Slice control;
  SmallVector<CopyInOp> streamed;
  bool onlyStores = true;
  grid.walk([&](Operation *op) {
    for (Value operand : controlOperands(op))
      control.add(operand);
    onlyStores &= !isa<AtomicOp, PrintOp, AssertOp, ExternOp>(op);
    auto copy = dyn_cast<CopyInOp>(op);
    if (copy && loopDepth(op) > 0 && ringOf(copy).getTma() && canHalve(copy.getBuffer().getType()))
      streamed.push_back(copy);
  });

  std::optional<Pairing> best;
  int64_t most = 0;
  for (BlockArgument index : grid.getBody()->getArguments().take_back(2)) {
    if (!onlyStores || control.contains(index))
      continue;
    Pairing pairing{index.getArgNumber()};
    int64_t bytes = 0;
    for (CopyInOp copy : streamed) {
      Slice needs;
      for (Value operand : llvm::concat<Value>(copy.getIndices(), copy.getLimits()))
        needs.add(operand);
      if (needs.contains(index))
        continue;
      pairing.copies.push_back(copy);
      bytes += copy.getBuffer().getType().getBytes();
    }
    if (bytes > most) {
      most = bytes;
      best = pairing;
    }
  }
  return best;
}

Value applyPairing(const Pairing &pairing, GridOp grid, Value pair, Value extent,
                   TileBuilder &builder) {
  for (CopyInOp copy : pairing.copies) {
    copy.setMulticast(true);
    ringOf(copy).setMulticast(true);
    remark(copy) << "multicast to two blocks";
  }
  Value index = builder.map(Fn::Add, {builder.map(Fn::Mul, {pair, builder.index(2)}),
                                      ClusterRankOp::create(builder, builder.getI64Type())});
  Value exists = builder.map(Fn::Lt, {index, extent});
  grid.walk([&](LoadOp load) {
    if (isUnchanging(tensorOf(load)))
      return;
    Value mask = load.getMask();
    load.getMaskMutable().assign(mask ? TileBuilder(load).map(Fn::And, {mask, exists}) : exists);
  });
  grid.walk([&](StoreOp store) {
    TileBuilder around(store);
    store->moveBefore(scf::IfOp::create(around, exists).thenYield());
  });
  return builder.map(Fn::Select, {exists, index, builder.map(Fn::Mul, {pair, builder.index(2)})});
}

} // namespace tile
