// A row that is too long even for a cluster's registers is never whole anywhere. Each reduction or
// store of it becomes a loop over chunks, which loads and computes its chunk of the row afresh.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/target/Settings.h"
#include "compiler/transforms/Rewriting.h"

using namespace mlir;

namespace tile {
namespace {

/// The f32 elements that a block holds while leaving half of its registers for other things.
constexpr int64_t blockCapacity = registersPerBlock / 2;
constexpr int64_t chunkElements = 8192;

class Chunker {
public:
  Chunker(KernelOp kernel, int64_t length, int64_t chunk)
      : kernel(kernel), length(length), chunk(chunk) {}

  /// Whether every op on the row either can be repeated for a chunk, or ends it.
  bool findSinks() {
    SmallVector<LoadOp> loads;
    WalkResult result = kernel.walk([&](Operation *op) {
      bool makesRow = llvm::any_of(op->getResults(), [&](Value value) { return isRow(value); });
      if (!makesRow && llvm::none_of(op->getOperands(), [&](Value value) { return isRow(value); }))
        return WalkResult::advance();
      if (auto load = dyn_cast<LoadOp>(op))
        loads.push_back(load);
      if (isSink(op))
        sinks.push_back(op);
      else if (!makesRow || !isRepeatable(op))
        return WalkResult::interrupt();
      return WalkResult::advance();
    });
    return !result.wasInterrupted() &&
           llvm::all_of(loads, [&](LoadOp load) { return canLoadAgain(load); });
  }

  void run() {
    for (Operation *sink : sinks) {
      remark(sink) << "the row is too long for registers, and is loaded here " << chunk
                   << " elements at a time";
      TileBuilder builder(sink);
      auto reduce = dyn_cast<ReduceOp>(sink);
      SmallVector<Value> identities;
      for (auto [index, result] : llvm::enumerate(sink->getResults()))
        if (reduce)
          identities.push_back(builder.broadcast(reduce.getIdentities()[index], shapeOf(result)));
      Value begin = builder.index(0);
      Value end = builder.index(length);
      auto loop = scf::ForOp::create(builder, begin, end, builder.index(chunk), identities);
      builder.setInsertionPointToStart(loop.getBody());
      offset = loop.getInductionVar();
      chunks.clear();
      Operation *part = cloneForChunk(sink, builder);
      if (reduce) {
        scf::YieldOp::create(builder, combine(reduce, loop.getRegionIterArgs(), part, builder));
        reduce.replaceAllUsesWith(loop.getResults());
      }
      sink->erase();
    }
  }

private:
  bool isRow(Value value) const { return llvm::is_contained(shapeOf(value), length); }
  int64_t rowAxis(Type type) const {
    return llvm::find(shapeOf(type), length) - shapeOf(type).begin();
  }

  bool isRepeatable(Operation *op) const {
    auto reshape = dyn_cast<ReshapeOp>(op);
    return llvm::count(shapeOf(op->getResult(0)), length) == 1 &&
           (isa<LoadOp, IotaOp, BelowOp, MapOp, ExternOp, BroadcastOp, PermuteOp>(op) ||
            (reshape && keepsAxes(reshape)));
  }

  bool isSink(Operation *op) const {
    auto reduce = dyn_cast<ReduceOp>(op);
    if (!reduce)
      return isa<StoreOp, AtomicOp>(op) && op->use_empty() &&
             llvm::count(shapeOf(cast<AccessOp>(op).getTileType()), length) == 1;
    return shapeOf(reduce.getInputs()[0])[reduce.getAxis()] == length &&
           llvm::all_of(reduce.getBody()->without_terminator(), llvm::IsaPred<MapOp>);
  }

  /// The only write that may reach the row must be one that puts it back in place, last of all.
  bool canLoadAgain(LoadOp load) {
    for (TensorOp tensor : kernel.getOps<TensorOp>())
      for (Operation *user : tensor->getUsers()) {
        if (isa<LoadOp>(user) || !mayAlias(tensor, tensorOf(load)))
          continue;
        auto store = dyn_cast<StoreOp>(user);
        if (!store || store != sinks.back() || store->getBlock() != load->getBlock() ||
            tensor != tensorOf(load) || !hasOnlySpans(load) ||
            store.getAlong() != load.getAlong() ||
            !llvm::equal(store.getIndices(), load.getIndices()) ||
            store.getValue().getType() != load.getType())
          return false;
      }
    return true;
  }

  Value chunkOf(Value value, TileBuilder &builder) {
    if (!isRow(value))
      return value;
    // Operands first, and without recursion, since a chain may be of any length.
    auto isMissing = [&](Value row) { return isRow(row) && !chunks.contains(row); };
    for (SmallVector<Value> path{value}; isMissing(value);) {
      Operation *op = path.back().getDefiningOp();
      if (auto next = llvm::find_if(op->getOperands(), isMissing); next != op->operand_end()) {
        path.push_back(*next);
        continue;
      }
      Value part = cloneForChunk(op, builder)->getResult(0);
      if (isa<IotaOp>(op))
        part = builder.map(Fn::Add, {part, builder.convert(offset, dtypeOf(part))});
      chunks.map(path.pop_back_val(), part);
    }
    return chunks.lookup(value);
  }

  Type chunkType(Type type) const {
    Shape shape(shapeOf(type));
    std::ranges::replace(shape, length, chunk);
    return valueType(type.getContext(), shape, dtypeOf(type));
  }

  /// False where the last chunk reaches beyond the row.
  Value insideRow(Type row, TileBuilder &builder) const {
    Shape weights(shapeOf(row).size(), 0);
    Shape shape(weights.size(), 1);
    weights[rowAxis(row)] = 1;
    shape[rowAxis(row)] = chunk;
    return BelowOp::create(builder, valueType(row.getContext(), shape, DType::Bool), weights,
                           builder.map(Fn::Sub, {builder.index(length), offset}));
  }

  Operation *cloneForChunk(Operation *op, TileBuilder &builder) {
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value value) { return chunkOf(value, builder); });
    Value guard;
    if (auto below = dyn_cast<BelowOp>(op)) {
      operands[0] = shiftedBound(below, operands[0], rowAxis(below.getType()), offset, builder);
    } else if (auto access = dyn_cast<AccessOp>(op)) {
      bool endsWithRow = length % chunk == 0;
      for (auto [axis, index] : llvm::enumerate(access.getAxisIndices()))
        if (index.along == rowAxis(access.getTileType())) {
          operands[1 + axis] = builder.map(Fn::Add, {index.index, offset});
          endsWithRow |= constantIntOf(index.index) == 0 && constantIntOf(index.limit) == length;
        }
      if (!endsWithRow && !isa<LoadOp>(op))
        guard = insideRow(access.getTileType(), builder);
      if (guard && access.getMask())
        guard = builder.map(Fn::And, {guard, chunkOf(access.getMask(), builder)});
    } else if (auto reduce = dyn_cast<ReduceOp>(op); reduce && length % chunk != 0) {
      Value inside = insideRow(reduce.getInputs()[0].getType(), builder);
      for (auto [input, identity] : llvm::zip(operands, reduce.getIdentities()))
        input = builder.map(Fn::Select, {inside, input, identity});
    }

    Operation *part = builder.clone(*op);
    part->setOperands(operands);
    for (Value result : part->getResults())
      result.setType(chunkType(result.getType()));
    if (guard)
      llvm::TypeSwitch<Operation *>(part).Case<StoreOp, AtomicOp>(
          [&](auto write) { write.getMaskMutable().assign(guard); });
    return part;
  }

  /// The reduction's own function, applied to whole tiles.
  static SmallVector<Value> combine(ReduceOp reduce, ValueRange soFar, Operation *part,
                                    TileBuilder &builder) {
    IRMapping tiles;
    tiles.map(reduce.getBody()->getArguments().take_front(soFar.size()), soFar);
    tiles.map(reduce.getBody()->getArguments().take_back(soFar.size()), part->getResults());
    auto mapped = [&](ValueRange values) {
      return llvm::map_to_vector(values, [&](Value value) { return tiles.lookupOrDefault(value); });
    };
    for (MapOp op : reduce.getOps<MapOp>())
      tiles.map(op, builder.typedMap(op.getFn(), mapped(op.getInputs()), dtypeOf(op.getType()),
                                     op.getFast()));
    SmallVector<Value> results = mapped(reduce.getBody()->getTerminator()->getOperands());
    for (Value &result : results)
      result = builder.broadcast(result, shapeOf(soFar[0]));
    return results;
  }

  KernelOp kernel;
  int64_t length;
  int64_t chunk;
  SmallVector<Operation *> sinks;
  Value offset;
  IRMapping chunks;
};

} // namespace

LogicalResult chunkRows(KernelOp kernel) {
  ArrayRef<int64_t> largest;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (elementCount(shapeOf(result)) > elementCount(largest))
        largest = shapeOf(result);
  });
  Settings settings(kernel);
  int64_t blocks =
      settings.knob("cluster").value_or(settings.target().clusters ? portableClusterSize : 1);
  if (elementCount(largest) <= blocks * blockCapacity)
    return success();
  int64_t length = *std::ranges::max_element(largest);
  int64_t rows = elementCount(largest) / length;
  auto chunk = static_cast<int64_t>(llvm::PowerOf2Ceil(llvm::divideCeil(chunkElements, rows)));
  Chunker chunker(kernel, length, chunk);
  if (chunk >= length || !chunker.findSinks())
    return success();
  chunker.run();
  return simplify(kernel);
}

} // namespace tile
