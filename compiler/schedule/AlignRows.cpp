// Rows of odd length start anywhere, and vectors must start on 16 bytes. So the tile is made a
// little longer and begins early, on the boundary before the row. What then lies before the row or
// behind it is outside the spans, and folds take their identity there.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/target/Settings.h"
#include "compiler/transforms/Rewriting.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace tile {
namespace {

/// In a shorter row, too many of the vectors are at an edge.
constexpr int64_t shortestRow = 2048;

class Aligner {
public:
  /// The other accesses to the row shift with `leader`.
  explicit Aligner(AccessOp leader)
      : leader(leader), length(elementCount(shapeOf(leader.getTileType()))) {}

  void run(KernelOp kernel) {
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) {
      if (llvm::any_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                       [&](Value value) { return isRow(value.getType()); }))
        ops.push_back(op);
    });
    if (!llvm::all_of(ops, [&](Operation *op) { return canShift(op); }))
      return;

    DominanceInfo dominance;
    Value latest = leader.getIndexed();
    for (Value index : leader.getIndices())
      if (isa<BlockArgument>(latest) ? latest.getParentRegion()->isAncestor(index.getParentRegion())
                                     : !dominance.dominates(index, latest.getDefiningOp()))
        latest = index;
    TileBuilder builder(leader);
    builder.setInsertionPointAfterValue(latest);
    auto misalignment = MisalignmentOp::create(builder, builder.getI64Type(), leader.getIndexed(),
                                               leader.getIndices());
    if (!llvm::all_of(
            ops, [&](Operation *op) { return dominance.dominates(misalignment.getResult(), op); }))
      return misalignment.erase();
    start = builder.map(Fn::Neg, misalignment.getResult());

    int64_t vector = vectorBytes / byteWidth(dtypeOf(leader.getTileType()));
    longer = llvm::alignTo(length + vector - 1, vector);
    for (Operation *op : ops)
      shift(op);
    remark(leader) << "the tile starts on the 16-byte boundary before the row";
  }

private:
  bool isRow(Type type) const { return llvm::is_contained(shapeOf(type), length); }

  bool canShift(Operation *op) const {
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (isRow(value.getType()) && elementCount(shapeOf(value)) != length)
        return false;
    if (isa<LoadOp, StoreOp>(op)) {
      auto access = cast<AccessOp>(op);
      return hasOnlySpans(access) && !access.getMask() && contiguousAxis(access) >= 0 &&
             shapeOf(access.getTileType())[contiguousAxis(access)] == length &&
             constantIntOf(access.getIndices()[tensorOf(access).getUnitAxis()]) == 0;
    }
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      return keepsAxes(reshape);
    return isa<IotaOp, BelowOp, MapOp, BroadcastOp, PermuteOp, ReduceOp, ScanOp>(op);
  }

  /// False before the row and behind it.
  Value insideRow(Value row, TileBuilder &builder) const {
    auto side = [&](int64_t sign, Value bound) -> Value {
      auto weights = llvm::map_to_vector(
          shapeOf(row), [&](int64_t extent) -> int64_t { return extent > 1 ? sign : 0; });
      return BelowOp::create(builder, valueType(row.getContext(), shapeOf(row), DType::Bool),
                             weights, bound);
    };
    return builder.map(Fn::And, {side(-1, builder.map(Fn::Add, {start, builder.index(1)})),
                                 side(1, builder.map(Fn::Sub, {builder.index(length), start}))});
  }

  void shift(Operation *op) {
    TileBuilder builder(op);
    if (auto below = dyn_cast<BelowOp>(op)) {
      int64_t axis = llvm::find(shapeOf(below), length) - shapeOf(below).begin();
      below.getBoundMutable().assign(shiftedBound(below, below.getBound(), axis, start, builder));
    } else if (auto access = dyn_cast<AccessOp>(op)) {
      int64_t axis = tensorOf(access).getUnitAxis();
      op->setOperand(access.getIndices().getBeginOperandIndex() + axis, start);
      int64_t spansBefore = llvm::count_if(access.getAlong().take_front(axis),
                                           [](int64_t along) { return along >= 0; });
      OpOperand &limit = op->getOpOperand(access.getLimits().getBeginOperandIndex() + spansBefore);
      limit.set(builder.map(Fn::Min, {limit.get(), builder.index(length)}));
    } else if (isa<ReduceOp, ScanOp>(op)) {
      Value inside = insideRow(op->getOperand(0), builder);
      for (unsigned i = 0, count = op->getNumResults(); i < count; ++i)
        op->setOperand(
            i, builder.map(Fn::Select, {inside, op->getOperand(i), op->getOperand(count + i)}));
    }

    for (Value result : op->getResults()) {
      Shape shape(shapeOf(result));
      std::ranges::replace(shape, length, longer);
      result.setType(valueType(op->getContext(), shape, dtypeOf(result)));
    }
    if (auto iota = dyn_cast<IotaOp>(op)) {
      builder.setInsertionPointAfter(op);
      Value positions = builder.map(Fn::Add, {iota, builder.convert(start, dtypeOf(iota))});
      iota.getResult().replaceAllUsesExcept(positions, positions.getDefiningOp());
    }
  }

  AccessOp leader;
  int64_t length;
  int64_t longer = 0;
  Value start;
};

} // namespace

LogicalResult alignRows(KernelOp kernel) {
  ScalarFacts facts;
  AccessOp leader;
  int64_t longest = shortestRow - 1;
  kernel.walk([&](AccessOp access) {
    if (!isa<LoadOp, StoreOp>(access))
      return;
    int64_t length = elementCount(shapeOf(access.getTileType()));
    if (length > longest && llvm::is_contained(shapeOf(access.getTileType()), length) &&
        alignedElements(access, facts) * byteWidth(dtypeOf(access.getTileType())) <
            vectorBytes / 2) {
      leader = access;
      longest = length;
    }
  });
  if (!leader)
    return success();
  Aligner(leader).run(kernel);
  return simplify(kernel);
}

} // namespace tile
