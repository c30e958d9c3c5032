// Turns each `tile.mma` into a `tile.mma_start`, and brings its operands into shared memory. A load
// that a producer warp can do ahead of time goes through a ring; any other tile is put there by the
// threads that computed it. A computed left operand stays in registers if it can.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Slice.h"
#include "compiler/schedule/EngineAccess.h"
#include "compiler/schedule/MmaPlan.h"
#include "dialect/Builder.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tile {
namespace {

constexpr int64_t narrowestPanel = 32;
constexpr int64_t widestPanel = 128;
/// A load that is no operand of a product is worth a ring from this size on.
constexpr int64_t smallestPrefetch = 1024;

/// A tile and the axis of it that is contiguous in shared memory.
using BufferKey = std::pair<Value, int64_t>;

struct Buffer {
  /// The least extents that its readers cover.
  std::array<int64_t, 2> extents{1, 1};
  /// Readers start at multiples of this many bytes along the inner axis. Zero if they do not care.
  int64_t granule = 0;
  SmallVector<Operation *> readers;
  Value shared;
};

struct Operand {
  BufferKey key;
  bool transposed = false;
};

struct Product {
  MmaOp op;
  MmaPlan plan;
  std::optional<Operand> left;
  Operand right;
};

/// Why a producer warp cannot do the load ahead of the consumers; empty if it can.
StringRef whyNotAhead(LoadOp load) {
  if (Settings(load).warps() + warpsPerGroup > maxThreadsPerBlock / warpSize)
    return "the block has no room for producer warps";
  if (load.getPad())
    return "it pads with something other than zero";
  if (!isUnchanging(tensorOf(load)))
    return "the kernel may write the same memory";
  Slice needs;
  needs.add(load.getOperation());
  for (Operation *op : needs.operations()) {
    auto earlier = dyn_cast<LoadOp>(op);
    if (isa<MmaOp, AtomicOp>(op) || (earlier && !isUnchanging(tensorOf(earlier))))
      return "its indices or its loop depend on a product or on memory that the kernel writes";
  }
  return {};
}

/// Warp groups side by side each hold some columns of an earlier product, and each need all of them
/// as a left operand. These meet in shared memory anyway, and may as well be read from there.
bool joinsWarpGroups(MmaOp op, const MmaPlan &plan) {
  if (plan.unit != MmaUnit::Wgmma || plan.warpsN == 1)
    return false;
  Slice needs;
  needs.add(op.getA());
  return llvm::any_of(needs.operations(), llvm::IsaPred<MmaOp>);
}

class Stager {
public:
  explicit Stager(KernelOp kernel) : kernel(kernel), settings(kernel) {}

  void run() {
    SmallVector<MmaOp> ops;
    kernel.walk([&](MmaOp op) { ops.push_back(op); });
    for (MmaOp op : ops) {
      widenUnsupportedOperands(op);
      promoteWhileScaling(op);
    }
    bool chained = llvm::any_of(
        ops, [](MmaOp op) { return !beforeTranspose(op.getA()).first.getDefiningOp<LoadOp>(); });
    for (MmaOp op : ops)
      planProduct(op, chained);
    for (MmaOp op : ops)
      prefetchBeside(op);

    for (auto &[key, buffer] : buffers)
      if (!buffer.shared && !aheadLoad(key.first))
        stageInPlace(key, buffer);
      else if (!buffer.shared)
        stageInRing(ringMates(key));
    for (Product &product : products)
      start(product);
    readPrefetched();
    for (auto [fill, take] : rings)
      bracketUses(fill, take);
    removeDeadCode(kernel.getRegion());
  }

private:
  static std::pair<Value, bool> beforeTranspose(Value value) {
    auto permute = value.getDefiningOp<PermuteOp>();
    return {permute ? permute.getSource() : value, permute != nullptr};
  }

  /// Every fp8 value is an f16 value, and the products are exact either way.
  void widenUnsupportedOperands(MmaOp op) {
    if (!isFp8(dtypeOf(op.getA())) || settings.target().fp8)
      return;
    TileBuilder builder(op);
    op.getAMutable().assign(builder.convert(op.getA(), DType::F16));
    op.getBMutable().assign(builder.convert(op.getB(), DType::F16));
    remark(op) << "the target has no fp8 tensor cores, so the operands are widened to f16";
  }

  /// Where an accumulator is scaled anyway, one multiply-add also promotes the product's sum.
  static void promoteWhileScaling(MmaOp op) {
    MapOp scaling = op.getAcc() ? definingMap(op.getAcc(), Fn::Mul) : MapOp();
    if (!scaling || !scaling->hasOneUse() || !needsPromotion(op) ||
        shapeOf(op.getA())[1] > promotionDepth)
      return;
    op.getAccMutable().clear();
    TileBuilder builder(op);
    builder.setInsertionPointAfter(op);
    Value sum = builder.map(Fn::Fma, {scaling.getInputs()[0], scaling.getInputs()[1], op});
    op.getResult().replaceAllUsesExcept(sum, sum.getDefiningOp());
  }

  LoadOp aheadLoad(Value value) {
    auto load = value.getDefiningOp<LoadOp>();
    if (!load)
      return {};
    auto [entry, isNew] = ahead.try_emplace(load);
    if (isNew) {
      StringRef reason = whyNotAhead(load);
      entry->second = reason.empty();
      if (!reason.empty())
        remark(load) << "not loaded ahead, because " << reason;
    }
    return entry->second ? load : LoadOp();
  }

  int64_t naturalInner(Value value) {
    auto load = value.getDefiningOp<LoadOp>();
    return load && contiguousAxis(load) == 0 ? 0 : 1;
  }

  /// `summed` is the operand's summed axis; the rest describe its other axis.
  Operand require(const Product &product, Value value, int64_t summed, int64_t extent,
                  int64_t step) {
    const MmaPlan &plan = product.plan;
    auto [root, transposed] = beforeTranspose(value);
    summed ^= transposed;
    BufferKey key{root, plan.needsContiguousK() ? summed : naturalInner(root)};
    Buffer &buffer = buffers[key];
    buffer.extents[summed] = std::max(buffer.extents[summed], plan.paddedK());
    buffer.extents[1 - summed] = std::max(buffer.extents[1 - summed], extent);
    if (plan.unit == MmaUnit::Wgmma && key.second != summed)
      buffer.granule = std::gcd(buffer.granule, step * byteWidth(plan.operand));
    buffer.readers.push_back(product.op);
    return {key, transposed};
  }

  void planProduct(MmaOp op, bool chained) {
    Product product{op, MmaPlan::choose(op, settings.warps(), chained)};
    const MmaPlan &plan = product.plan;
    if (plan.unit == MmaUnit::Fma || joinsWarpGroups(op, plan) ||
        aheadLoad(beforeTranspose(op.getA()).first))
      product.left = require(product, op.getA(), 1, plan.paddedM(), 64);
    product.right = require(product, op.getB(), 0, plan.paddedN(), plan.stepN());
    products.push_back(product);
  }

  /// Gives rings to the other large loads of a product's loop: weights to dequantise, a bias.
  void prefetchBeside(MmaOp op) {
    if (loopDepth(op) == 0)
      return;
    for (LoadOp load : op->getBlock()->getOps<LoadOp>()) {
      ArrayRef<int64_t> shape = shapeOf(load.getType());
      BufferKey key{load, naturalInner(load)};
      if (shape.size() != 2 || elementCount(shape) < smallestPrefetch || contiguousAxis(load) < 0 ||
          dtypeOf(load.getType()) == DType::Bool || buffers.contains({load, 0}) ||
          buffers.contains({load, 1}) || !aheadLoad(load))
        continue;
      prefetched.insert(load);
      buffers[key].extents = {shape[0], shape[1]};
    }
  }

  SharedType typeOf(BufferKey key) {
    auto [root, inner] = key;
    const Buffer &buffer = buffers[key];
    int64_t bytes = byteWidth(dtypeOf(root));
    std::array<int64_t, 2> extents = buffer.extents;
    extents[inner] = llvm::alignTo(extents[inner], narrowestPanel / bytes);
    extents[1 - inner] = llvm::alignTo(extents[1 - inner], SharedType::swizzleRows);
    int64_t swizzle = std::gcd(std::gcd(extents[inner] * bytes, buffer.granule), widestPanel);
    return SharedType::get(kernel.getContext(), extents[0], extents[1],
                           elementType(kernel.getContext(), dtypeOf(root)), inner, swizzle);
  }

  void stageInPlace(BufferKey key, Buffer &buffer) {
    TileBuilder builder(buffer.readers.front());
    builder.setInsertionPointAfterValue(key.first);
    buffer.shared = ToSharedOp::create(builder, typeOf(key), key.first);
  }

  StringRef whyNotEngine(BufferKey key) {
    auto load = key.first.getDefiningOp<LoadOp>();
    if (StringRef reason = whyNotTma(load, facts); !reason.empty())
      return reason;
    if (contiguousAxis(load) != key.second)
      return "wgmma needs the summed axis of this type to be the contiguous one";
    SharedType type = typeOf(key);
    if (!llvm::equal(shapeOf(key.first), ArrayRef{type.getRows(), type.getColumns()}))
      return "the tile is padded to suit the tensor core";
    return {};
  }

  /// The two operands of one product share a ring, and so one pair of barriers.
  SmallVector<BufferKey> ringMates(BufferKey key) {
    for (const Product &product : products) {
      if (!product.left || product.left->key != key || product.right.key == key)
        continue;
      BufferKey mate = product.right.key;
      if (aheadLoad(mate.first) && buffers[key].readers.size() == 1 &&
          buffers[mate].readers.size() == 1 &&
          key.first.getParentBlock() == mate.first.getParentBlock() &&
          whyNotEngine(key).empty() == whyNotEngine(mate).empty())
        return {key, mate};
    }
    return {key};
  }

  void stageInRing(ArrayRef<BufferKey> keys) {
    auto types = llvm::map_to_vector(keys, [&](BufferKey key) -> Type { return typeOf(key); });
    Operation *last = keys.front().first.getDefiningOp();
    if (last->isBeforeInBlock(keys.back().first.getDefiningOp()))
      last = keys.back().first.getDefiningOp();
    TileBuilder builder(last);
    builder.setInsertionPoint(gridOf(kernel));
    Value ring = RingOp::create(builder, RingType::get(kernel.getContext()),
                                builder.getTypeArrayAttr(types), whyNotEngine(keys[0]).empty(),
                                /*min_depth=*/1, /*depth=*/IntegerAttr());
    builder.setInsertionPoint(last);
    auto fill = RingFillOp::create(builder, ring);
    auto take = RingTakeOp::create(builder, types, ring);
    rings.emplace_back(fill, take);

    Block *body = builder.createBlock(&fill.getRegion());
    for (auto [key, taken] : llvm::zip(keys, take.getResults())) {
      auto load = key.first.getDefiningOp<LoadOp>();
      CopyInOp::create(builder, load.getLoc(), load.getSource(), load.getIndices(),
                       load.getLimits(), load.getAlong(), load.getMask(),
                       body->addArgument(taken.getType(), load.getLoc()), load.getType());
      buffers[key].shared = taken;
      StringRef reason = whyNotEngine(key);
      remark(load) << "loaded ahead by "
                   << (reason.empty() ? "TMA" : "the producer's threads; no TMA, because ")
                   << reason;
      if (prefetched.contains(load))
        readBack.emplace_back(load, taken);
    }
  }

  Value sharedOperand(const Operand &operand, TileBuilder &builder) {
    Value shared = buffers[operand.key].shared;
    if (!operand.transposed)
      return shared;
    return TransposeSharedOp::create(builder, cast<SharedType>(shared.getType()).transposed(),
                                     shared);
  }

  void start(Product &product) {
    MmaOp op = product.op;
    const MmaPlan &plan = product.plan;
    TileBuilder builder(op);
    Value left = product.left ? sharedOperand(*product.left, builder) : op.getA();
    Value right = sharedOperand(product.right, builder);
    auto started = MmaStartOp::create(builder, op.getType(), plan.unit, left, right, op.getAcc(),
                                      plan.warpsM, plan.warpsN, plan.k, needsPromotion(op));
    Value result = started;
    if (started.isAsynchronous())
      result = MmaWaitOp::create(builder, op.getType(), /*pending=*/0, result).getResult(0);
    op.replaceAllUsesWith(result);
    describe(op, plan, product.left.has_value());
    op.erase();
  }

  void describe(MmaOp op, const MmaPlan &plan, bool leftIsShared) {
    InFlightDiagnostic text = remark(op);
    if (plan.unit == MmaUnit::Fma)
      text << "plain multiply-adds, since tensor cores would lower the precision of "
           << StringRef(nameOf(plan.operand));
    else if (plan.unit == MmaUnit::Wgmma)
      text << "wgmma m64n" << plan.stepN() << "k" << plan.stepK();
    else
      text << "mma.sync m16n8k" << plan.stepK();
    text << " on " << plan.warpsM << " x " << plan.warpsN << " warps, left operand in "
         << (leftIsShared ? "shared memory" : "registers");
    if (plan.unit == MmaUnit::Sync && settings.target().wgmma)
      text << "; no wgmma, because "
           << (suitsWgmma(op) ? "the warps are not a multiple of 4" : "there are 32 rows or fewer");
  }

  /// Where a fill itself needs the tile, the producer still loads it directly.
  void readPrefetched() {
    Slice producer;
    for (auto [fill, take] : rings)
      producer.add(fill.getOperation());
    for (auto [load, shared] : readBack) {
      TileBuilder builder(load);
      builder.setInsertionPointAfterValue(shared);
      load.getResult().replaceUsesWithIf(
          FromSharedOp::create(builder, load.getType(), shared), [&](OpOperand &use) {
            Value variable = targetOf(use);
            return variable ? !producer.contains(variable) : !producer.contains(use.getOwner());
          });
    }
  }

  /// Takes the slot as late, and releases it as early, as its readers allow.
  void bracketUses(RingFillOp fill, RingTakeOp take) {
    SmallVector<Operation *> readers(take->getUsers());
    for (size_t i = 0; i < readers.size(); ++i) {
      auto started = dyn_cast<MmaStartOp>(readers[i]);
      if (isa<TransposeSharedOp>(readers[i]) || (started && started.isAsynchronous()))
        llvm::append_range(readers, readers[i]->getUsers());
      readers[i] = take->getBlock()->findAncestorOpInBlock(*readers[i]);
    }
    auto [first, last] = std::ranges::minmax(readers, std::mem_fn(&Operation::isBeforeInBlock));
    take->moveBefore(first);
    TileBuilder builder(take);
    builder.setInsertionPointAfter(last);
    RingReleaseOp::create(builder, fill.getRing());
  }

  KernelOp kernel;
  Settings settings;
  ScalarFacts facts;
  llvm::MapVector<BufferKey, Buffer> buffers;
  llvm::DenseMap<Operation *, bool> ahead;
  llvm::DenseSet<Value> prefetched;
  SmallVector<Product> products;
  SmallVector<std::pair<LoadOp, Value>> readBack;
  SmallVector<std::pair<RingFillOp, RingTakeOp>> rings;
};

} // namespace

LogicalResult stageOperands(KernelOp kernel) {
  Stager(kernel).run();
  return success();
}

} // namespace tile
