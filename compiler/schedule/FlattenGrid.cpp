// Numbers the grid's points in the order that they should run, and gives them to blocks.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/RingReaders.h"
#include "compiler/analysis/Slice.h"
#include "compiler/schedule/Multicast.h"
#include "compiler/target/Settings.h"
#include "dialect/Builder.h"

using namespace mlir;

namespace tile {
namespace {

/// Rows of tiles that are swept together. With 128 x 256 tiles, a wave of blocks then covers a
/// square of the result, and so reads the least from memory.
constexpr int64_t defaultGroup = 16;
/// Points that share a thread block when each needs only a warp.
constexpr int64_t teamsOfOneWarp = 4;

/// For each grid axis, whether the values depend on its index.
SmallVector<bool> dependence(GridOp grid, ValueRange values) {
  Slice slice;
  for (Value value : values)
    slice.add(value);
  return llvm::map_to_vector(grid.getBody()->getArguments(),
                             [&](Value index) { return slice.contains(index); });
}

/// An index of the grid is below its extent, which is hard to see once it comes from a division.
void notePositionsInside(GridOp grid) {
  grid.walk([&](AccessOp access) {
    if (!tensorOf(access))
      return;
    int64_t axes = 0;
    for (auto [axis, index, extent] :
         llvm::enumerate(access.getAxisIndices(), tensorOf(access).getExtents()))
      for (auto [own, end] : llvm::zip(grid.getBody()->getArguments(), grid.getExtents()))
        axes |= int64_t{!index.isSpan() && index.index == own && extent == end} << axis;
    if (axes)
      access->setAttr(insideAttribute, Builder(access).getI64IntegerAttr(axes));
  });
}

struct Order {
  bool hasRings = false;
  /// Whether a loop's length varies along an axis other than the last.
  bool uneven = false;
  /// The axes along which a loop's end moves. Their last points are taken to be the heaviest.
  SmallVector<bool> reversed;
  /// Whether an operand that a loop streams changes along the last axis, and whether one does not.
  /// With both, as in a matrix product, a band of rows reads less than as many points of one row.
  bool streamChanges = false;
  bool streamRepeats = false;
};

Order examine(GridOp grid) {
  Order order;
  SmallVector<Value> bounds;
  SmallVector<Value> ends;
  size_t rank = grid.getExtents().size();
  grid.walk([&](Operation *op) {
    if (isLoop(op))
      bounds.append(controlOperands(op));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      ends.push_back(loop.getUpperBound());
    auto copy = dyn_cast<CopyInOp>(op);
    if (!copy)
      return;
    order.hasRings = true;
    if (rank < 2 || loopDepth(op) == 0)
      return;
    SmallVector<bool> axes = dependence(grid, copy.getIndices());
    // No order lets two points share a tile such as attention's bias.
    bool isPrivate = axes[rank - 2] && onlyPrefetches(ringOf(copy));
    order.streamChanges |= axes.back() && !isPrivate;
    order.streamRepeats |= !axes.back();
  });
  order.uneven = rank && llvm::is_contained(ArrayRef(dependence(grid, bounds)).drop_back(), true);
  order.reversed = dependence(grid, ends);
  return order;
}

/// Splits a point's number into its indices. The last axis runs fastest, except that with a `group`
/// above 1 the last two are walked in bands of that many rows, column by column.
SmallVector<Value> indicesOf(TileBuilder &builder, Value point, ArrayRef<Value> extents,
                             int64_t group) {
  auto take = [&](Value &number, Value radix) {
    Value quotient = builder.map(Fn::FloorDiv, {number, radix});
    Value digit = builder.map(Fn::Sub, {number, builder.map(Fn::Mul, {quotient, radix})});
    number = quotient;
    return digit;
  };
  SmallVector<Value> indices(extents.size());
  size_t plain = extents.size();
  if (group > 1) {
    plain -= 2;
    Value rows = extents[plain];
    Value columns = extents[plain + 1];
    Value band = plain ? take(point, builder.map(Fn::Mul, {rows, columns})) : point;
    Value wanted = builder.constant(Scalar::fromInt(dtypeOf(point), group));
    Value height = builder.map(Fn::Min, {wanted, rows});
    Value column = take(band, builder.map(Fn::Mul, {height, columns}));
    Value top = builder.map(Fn::Mul, {band, height});
    Value row = take(column, builder.map(Fn::Min, {height, builder.map(Fn::Sub, {rows, top})}));
    indices[plain] = builder.map(Fn::Add, {top, row});
    indices[plain + 1] = column;
  }
  for (size_t axis = plain; axis-- > 0;)
    indices[axis] = axis ? take(point, extents[axis]) : point;
  return indices;
}

/// A persistent block's loop. It gives the number of each point that the block runs.
Value loopOverPoints(TileBuilder &builder, BlockIndexOp block, Value total) {
  auto loop = scf::ForOp::create(builder, block.getIndex(), total, block.getCount());
  builder.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

/// The same, with two neighbouring points at a time, until there is at most one left for each
/// block.
Value loopOverPairs(TileBuilder &builder, BlockIndexOp block, Value total, DType counter) {
  auto apply = [&](Fn fn, Value left, Value right) { return builder.map(fn, {left, right}); };
  auto divide = [&](Value left, Value right) {
    return builder.convert(
        apply(Fn::FloorDiv, builder.convert(left, counter), builder.convert(right, counter)),
        DType::I64);
  };
  Value own = block.getIndex();
  Value count = block.getCount();
  Value one = builder.index(1);
  Value rounds = apply(Fn::Add, divide(apply(Fn::Sub, total, one), count), one);
  Value isEven = apply(Fn::Eq, apply(Fn::And, rounds, one), builder.index(0));
  Value pairedRounds = apply(Fn::And, rounds, builder.index(-2));
  // Of the last two rounds, the block has both of its points, or one, or none.
  Value before = apply(Fn::Mul, apply(Fn::Sub, rounds, builder.index(2)), count);
  Value left = apply(Fn::Sub, apply(Fn::Sub, total, before), apply(Fn::Add, own, own));
  Value evenEnd =
      apply(Fn::Add, before,
            apply(Fn::Mul, apply(Fn::Min, apply(Fn::Max, left, builder.index(0)), builder.index(2)),
                  count));

  Value plain = loopOverPoints(builder, block, builder.map(Fn::Select, {isEven, evenEnd, total}));
  Value round = divide(plain, count);
  Value back = apply(Fn::Mul, apply(Fn::And, round, one), apply(Fn::Sub, count, one));
  return builder.map(Fn::Select, {apply(Fn::Lt, round, pairedRounds),
                                  apply(Fn::Sub, apply(Fn::Add, plain, own), back), plain});
}

} // namespace

LogicalResult flattenGrid(KernelOp kernel) {
  Settings settings(kernel);
  GridOp grid = gridOf(kernel);
  notePositionsInside(grid);
  Order order = examine(grid);
  size_t rank = grid.getExtents().size();

  std::optional<Pairing> pairing = findPairing(grid);
  if (!pairing && settings.knob("multicast"))
    settings.setKnob("multicast", 0);
  if (pairing && !settings.decide("multicast", 0, {1}))
    pairing.reset();
  // A persistent block loads its next point's operands during this one's epilogue. Where whole rows
  // of points differ in weight, the hardware's dealing of blocks balances them better.
  bool persistent = order.hasRings ? settings.decide("persistent", !order.uneven, {order.uneven})
                                   : settings.decide("persistent", 0, {});
  int64_t group = order.streamChanges && order.streamRepeats
                      ? settings.decide("group", defaultGroup, {8, 1})
                      : settings.decide("group", 1, {});
  if (settings.warps() == 1 && settings.cluster() == 1 && !order.hasRings && !persistent && rank &&
      kernel.getNarrow()) {
    settings.setTeams(holds<ToSharedOp, ExtractOp, ConcatOp, PermuteOp>(grid) ? 1 : teamsOfOneWarp);
  }

  TileBuilder builder(grid);
  DType counter = kernel.getNarrow() ? DType::U32 : DType::U64;
  SmallVector<Value> extents;
  Value total = builder.index(1);
  for (auto [axis, given] : llvm::enumerate(grid.getExtents())) {
    Value extent = builder.map(Fn::Max, {given, builder.index(0)});
    if (pairing && axis == pairing->axis)
      extent = builder.map(Fn::CeilDiv, {extent, builder.index(2)});
    extents.push_back(builder.convert(extent, counter));
    total = builder.map(Fn::Mul, {total, extent});
  }
  auto block = BlockIndexOp::create(builder, builder.getI64Type(), builder.getI64Type());
  Value point = block.getIndex();
  // Persistent blocks get equal shares of an uneven axis by taking its two ends together.
  bool folds = persistent && rank && order.reversed.back();
  // The launch counts points, not pairs of them, and so may have too few clusters for an odd axis.
  if (persistent || pairing) {
    point = folds ? loopOverPairs(builder, block, total, counter)
                  : loopOverPoints(builder, block, total);
  } else if (settings.teams() > 1) {
    auto inside = scf::IfOp::create(builder, builder.map(Fn::Lt, {point, total}));
    builder.setInsertionPointToStart(inside.thenBlock());
  }

  if (pairing && pairing->axis + 2 == rank)
    group = llvm::divideCeil(group, 2);
  SmallVector<Value> indices =
      indicesOf(builder, builder.convert(point, counter), extents, rank >= 2 ? group : 1);
  for (auto [index, extent, reversed] : llvm::zip(indices, extents, order.reversed)) {
    Value one = builder.constant({counter, 1});
    auto fromEnd = [&](Value place) {
      return builder.map(Fn::Sub, {extent, builder.map(Fn::Add, {place, one})});
    };
    if (folds && &index == &indices.back()) {
      Value isOdd = builder.map(Fn::Eq, {builder.map(Fn::And, {index, one}), one});
      Value half = builder.map(Fn::Shr, {index, one});
      index = builder.map(Fn::Select, {isOdd, half, fromEnd(half)});
    } else if (reversed) {
      index = fromEnd(index);
    }
    index = builder.convert(index, DType::I64);
  }
  if (pairing)
    indices[pairing->axis] = applyPairing(*pairing, grid, indices[pairing->axis],
                                          grid.getExtents()[pairing->axis], builder);
  IRRewriter(kernel.getContext())
      .inlineBlockBefore(grid.getBody(), builder.getBlock(), builder.getInsertionPoint(), indices);
  remark(grid) << (persistent ? "persistent grid" : "one block for each point")
               << (folds                                      ? ", a heavy point with a light one"
                   : llvm::is_contained(order.reversed, true) ? ", heaviest first"
                                                              : "")
               << (settings.teams() > 1 ? ", four points to a thread block" : "");
  grid.erase();
  kernel.setFlat(true);
  return success();
}

} // namespace tile
