// A grid point with only a few hundred bytes to move cannot keep even a warp busy, and the GPU
// starts blocks too slowly to make up for it. Such points are computed in batches: every value that
// differs between them gets a leading axis, and the grid's indices become tiles along it.
#include "compiler/Passes.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// Elements of a point's largest tile, and of a batch's.
constexpr int64_t largestBatched = 512;
constexpr int64_t batchElements = 4096;

class Batcher {
public:
  Batcher(GridOp grid, int64_t size) : grid(grid), size(size), builder(grid) {}

  void run() {
    Value total = builder.index(1);
    SmallVector<Value> extents;
    for (Value extent : grid.getExtents()) {
      extents.push_back(builder.map(Fn::Max, {extent, builder.index(0)}));
      total = builder.map(Fn::Mul, {total, extents.back()});
    }
    Value count = builder.map(Fn::CeilDiv, {total, builder.index(size)});
    auto batches = GridOp::create(builder, grid.getLoc(), count);
    Block *body =
        builder.createBlock(&batches.getRegion(), {}, builder.getI64Type(), grid.getLoc());

    Value first = builder.map(Fn::Mul, {body->getArgument(0), builder.index(size)});
    exists = BelowOp::create(builder, typeOf({}, DType::Bool), ArrayRef<int64_t>{1},
                             builder.map(Fn::Sub, {total, first}));
    // The kernel is narrow, so that a point's number has 31 bits.
    Value point = builder.map(Fn::Add, {IotaOp::create(builder, typeOf({}, DType::U32)),
                                        builder.convert(first, DType::U32)});
    for (size_t axis = extents.size(); axis-- > 0;) {
      Value extent = builder.convert(extents[axis], DType::U32);
      Value index = axis ? builder.map(Fn::Mod, {point, extent}) : point;
      batched.map(grid.getBody()->getArgument(axis), builder.convert(index, DType::I64));
      point = builder.map(Fn::FloorDiv, {point, extent});
    }

    for (Operation &op : *grid.getBody()) {
      builder.setLoc(op.getLoc());
      if (llvm::any_of(op.getOperands(), [&](Value value) { return batched.contains(value); }))
        batched.map(op.getResults(), widen(&op));
      else
        builder.clone(op, common);
    }
    grid.erase();
  }

private:
  Shape withBatch(ArrayRef<int64_t> shape, int64_t extent) const {
    Shape result{extent};
    result.append(shape.begin(), shape.end());
    return result;
  }

  Type typeOf(ArrayRef<int64_t> shape, DType type) {
    return valueType(builder.getContext(), withBatch(shape, size), type);
  }

  Value reshape(Value value, ArrayRef<int64_t> shape) {
    return builder.createOrFold<ReshapeOp>(valueType(builder.getContext(), shape, dtypeOf(value)),
                                           value);
  }

  /// The value with a leading axis, ready to broadcast against tiles that had this rank.
  Value operand(Value value, size_t rank) {
    Shape shape(shapeOf(value));
    shape.resize(rank, 1);
    if (batched.contains(value))
      return reshape(batched.lookup(value), withBatch(shape, size));
    Value same = common.lookupOrDefault(value);
    return shapeOf(value).empty() ? same : reshape(same, withBatch(shape, 1));
  }

  Value whole(Value value, ArrayRef<int64_t> shape) {
    return builder.broadcast(operand(value, shape.size()), withBatch(shape, size));
  }

  Value along(Value column, size_t rank) {
    return reshape(column, withBatch(Shape(rank, 1), size));
  }

  SmallVector<Value> widenAccess(AccessOp access) {
    ArrayRef<int64_t> shape = shapeOf(access.getTileType());
    SmallVector<AxisIndex> indices = access.getAxisIndices();
    for (AxisIndex &index : indices) {
      index.index = operand(index.index, shape.size());
      index.limit = common.lookupOrDefault(index.limit);
      index.along += index.isSpan();
    }
    Value mask = along(exists, shape.size());
    if (access.getMask())
      mask = builder.map(Fn::And, {mask, operand(access.getMask(), shape.size())});
    if (auto store = dyn_cast<StoreOp>(*access)) {
      StoreOp::create(builder, store.getSource(), indices, whole(store.getValue(), shape), mask);
      return {};
    }
    auto load = cast<LoadOp>(*access);
    return {LoadOp::create(builder, typeOf(shape, dtypeOf(load)), load.getSource(), indices, mask,
                           load.getPad() ? operand(load.getPad(), shape.size()) : Value())};
  }

  SmallVector<Value> widen(Operation *op) {
    if (auto access = dyn_cast<AccessOp>(op))
      return widenAccess(access);
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    if (isa<BroadcastOp>(op))
      return {whole(op->getOperand(0), shape)};
    if (isa<ReshapeOp>(op))
      return {reshape(batched.lookup(op->getOperand(0)), withBatch(shape, size))};

    bool isFold = isa<ReduceOp, ScanOp>(op);
    SmallVector<Value> operands;
    for (Value value : op->getOperands())
      operands.push_back(isFold && isTileType(value.getType()) ? whole(value, shapeOf(value))
                                                               : operand(value, shape.size()));
    IRMapping inside = common;
    Operation *wide = builder.clone(*op, inside);
    wide->setOperands(operands);
    for (Value result : wide->getResults())
      result.setType(typeOf(shape, dtypeOf(result)));
    llvm::TypeSwitch<Operation *>(wide).Case<ReduceOp, ScanOp>(
        [](auto fold) { fold.setAxis(fold.getAxis() + 1); });
    return wide->getResults();
  }

  GridOp grid;
  int64_t size;
  TileBuilder builder;
  /// False beyond the grid's last point.
  Value exists;
  /// The new forms of the values that differ between points, and of those that do not.
  IRMapping batched;
  IRMapping common;
};

/// The elements of the largest tile, if every op can take a leading axis where it needs one.
std::optional<int64_t> largestTile(GridOp grid) {
  llvm::DenseSet<Value> differs(grid.getBody()->args_begin(), grid.getBody()->args_end());
  auto anyDiffers = [&](ValueRange values) {
    return llvm::any_of(values, [&](Value value) { return differs.contains(value); });
  };
  int64_t largest = 1;
  for (Operation &op : *grid.getBody()) {
    if (!isa<ConstantOp, IotaOp, BelowOp, MapOp, BroadcastOp, ReshapeOp, ReduceOp, ScanOp, LoadOp,
             StoreOp>(op))
      return std::nullopt;
    // These operands must stay scalars.
    SmallVector<Value> scalars;
    if (auto access = dyn_cast<AccessOp>(op)) {
      for (const AxisIndex &index : access.getAxisIndices())
        if (index.isSpan())
          scalars.append({index.index, index.limit});
    } else if (isa<BelowOp, ReduceOp, ScanOp>(op)) {
      llvm::append_range(scalars, op.getOperands().take_back(op.getNumResults()));
      for (Region &body : op.getRegions())
        body.walk([&](Operation *inner) { llvm::append_range(scalars, inner->getOperands()); });
    }
    if (anyDiffers(scalars))
      return std::nullopt;
    if (anyDiffers(op.getOperands()))
      differs.insert_range(op.getResults());
    for (Value result : op.getResults())
      largest = std::max(largest, elementCount(shapeOf(result)));
  }
  return largest;
}

} // namespace

LogicalResult batchPoints(KernelOp kernel) {
  GridOp grid = gridOf(kernel);
  Settings settings(kernel);
  std::optional<int64_t> elements = largestTile(grid);
  if (!elements || *elements > largestBatched || grid.getExtents().empty() || !kernel.getNarrow())
    return success();
  auto size = static_cast<int64_t>(llvm::bit_floor<uint64_t>(batchElements / *elements));
  size = std::min<int64_t>(size, 256);
  size = settings.decide("batch", size, {size / 2, size / 4, 1});
  if (size == 1)
    return success();
  remark(grid) << size << " points are computed as one";
  settings.setBatchedPoints(size);
  Batcher(grid, size).run();
  return simplify(kernel);
}

} // namespace tile
