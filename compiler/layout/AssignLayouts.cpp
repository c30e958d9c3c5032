// Layouts spread outwards from the ops that care most: products first, then the largest accesses.
// The first layout to reach an op stays. A tile that is computed from coordinates and scalars alone
// takes no part, and is computed again in each layout that wants it. Any other tile that meets a
// different need is loaded again if it can be, and otherwise converted.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Slice.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/layout/Staging.h"
#include "compiler/target/Settings.h"

#include <deque>
#include <variant>

using namespace mlir;

namespace tile {
namespace {

/// Far beyond what fits: past this, spilling would make even compilation crawl.
constexpr int64_t mostElementsPerThread = 512;
constexpr int64_t longestShortFold = 8;
/// Computing a free tile again recurses this deep.
constexpr int64_t deepestFree = 500;

bool isTile(Value value) { return isTileType(value.getType()); }

/// A wait hands its operands on untouched.
Value beforeWaits(Value value) {
  while (auto wait = value.getDefiningOp<MmaWaitOp>())
    value = wait.getValues()[cast<OpResult>(value).getResultNumber()];
  return value;
}

bool hasOwnLayout(Operation *op) {
  return !isControlFlow(op) && !isa<MmaWaitOp, scf::YieldOp, scf::ConditionOp>(op);
}

Layout anyLayout(Value value) {
  Operation *op = value.getDefiningOp();
  return plainLayout(op ? op : value.getParentRegion()->getParentOp(), shapeOf(value));
}

/// Whether the tile is a load, perhaps cast or reshaped, that can as well be done in this layout.
bool canReload(Value value, const Layout &layout, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto load = dyn_cast_if_present<LoadOp>(op))
    return isUnchanging(tensorOf(load)) && tolerates(op, layout) &&
           llvm::none_of(op->getOperands(), isTile);
  if (depth > 4 || !isa_and_present<MapOp, ReshapeOp, BroadcastOp>(op) ||
      op->getNumOperands() != 1 || !isTile(op->getOperand(0)) || !tolerates(op, layout))
    return false;
  std::optional<Layout> source = operandLayout(op->getOpOperand(0), layout);
  return source && canReload(op->getOperand(0), *source, depth + 1);
}

/// What a layout is given to: an op, or a variable of a loop or a branch.
using Subject = std::variant<Operation *, Value>;

class Assigner {
public:
  explicit Assigner(KernelOp kernel) : kernel(kernel) {}

  LogicalResult run() {
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { classify(op); });
    spreadFromProducts();
    spreadFromTheRest();
    rewrite();
    removeDeadCode(kernel.getRegion());
    return checkSizes();
  }

private:
  void classify(Operation *op) {
    if (isControlFlow(op))
      llvm::append_range(variables, llvm::make_filter_range(op->getResults(), isTile));
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      llvm::append_range(variables, llvm::make_filter_range(loop.getBeforeArguments(), isTile));

    bool isCheap = isa<IotaOp, BelowOp, MapOp, BroadcastOp, ReshapeOp, PermuteOp>(op) &&
                   isTile(op->getResult(0));
    bool copiesByThread = isa<CopyInOp>(op) && !ringOf(cast<CopyInOp>(op)).getTma();
    int64_t depth = 0;
    for (Value operand : llvm::make_filter_range(op->getOperands(), isTile))
      depth = std::max(depth, free.lookup_or(operand.getDefiningOp(), deepestFree) + 1);
    if (isCheap && depth <= deepestFree)
      free[op] = depth;
    else if (copiesByThread || llvm::any_of(op->getOperands(), isTile) ||
             llvm::any_of(op->getResults(), isTile))
      ops.push_back(op);
  }

  bool isFree(Value value) { return free.contains(value.getDefiningOp()); }

  void assignOp(Operation *op, const Layout &layout) {
    if (!free.contains(op) && tolerates(op, layout) && opLayouts.try_emplace(op, layout).second)
      queue.emplace_back(op);
  }

  void assignValue(Value value, const Layout &layout) {
    value = beforeWaits(value);
    if (std::optional<Carried> variable = carriedBy(value)) {
      if (valueLayouts.contains(value))
        return;
      for (Value target : variable->targets)
        valueLayouts.try_emplace(target, layout);
      queue.emplace_back(value);
    } else if (auto reduce = value.getDefiningOp<ReduceOp>()) {
      assignShortFold(reduce, layout);
    } else {
      assignOp(value.getDefiningOp(), layout);
    }
  }

  /// A fold takes its layout from its input. One of a few free values, such as the words of a
  /// random generator, is done where its result is wanted, and only once: lanes that want the same
  /// elements divide them.
  void assignShortFold(ReduceOp op, const Layout &wanted) {
    int64_t extent = workShape(op)[op.getAxis()];
    Layout own = wanted.spreadOverLanes().withDigits(op.getAxis(), {{Level::Register, extent}});
    if (extent <= longestShortFold && wanted.digits(op.getAxis()).empty() &&
        !isReplicated(op, own) &&
        llvm::all_of(op.getInputs(), [&](Value input) { return isFree(input); }))
      assignOp(op, own);
  }

  void offerToUsers(Value value, const Layout &layout) {
    for (OpOperand &use : value.getUses()) {
      if (auto wait = dyn_cast<MmaWaitOp>(use.getOwner()))
        offerToUsers(wait.getResult(use.getOperandNumber()), layout);
      else if (Value target = targetOf(use))
        assignValue(target, layout);
      else if (std::optional<Layout> own = layoutFromOperand(use, layout))
        assignOp(use.getOwner(), *own);
    }
  }

  void visit(Operation *op) {
    Layout own = opLayouts.at(op);
    for (Value result : llvm::make_filter_range(op->getResults(), isTile))
      offerToUsers(result, resultLayout(op, own));
    for (OpOperand &operand : op->getOpOperands()) {
      bool isLeftOperand = isa<MmaStartOp>(op) && operand.getOperandNumber() == 0;
      if (isTile(operand.get()) && !isLeftOperand)
        if (std::optional<Layout> layout = operandLayout(operand, own))
          assignValue(operand.get(), *layout);
    }
  }

  void visit(Value value) {
    Layout layout = valueLayouts.at(value);
    Carried variable = *carriedBy(value);
    for (Value target : variable.targets)
      offerToUsers(target, layout);
    for (OpOperand *source : variable.sources)
      assignValue(source->get(), layout);
  }

  void spread() {
    for (; !queue.empty(); queue.pop_front())
      std::visit([&](auto next) { visit(next); }, queue.front());
  }

  void seed(Operation *op) {
    if (opLayouts.try_emplace(op, preferredLayout(op, facts)).second)
      queue.emplace_back(op);
  }

  /// An accumulator in flight cannot be converted, so those claim their variables first. Left
  /// operands come last, so that a conversion lands on the narrow tile just before the product.
  void spreadFromProducts() {
    SmallVector<MmaStartOp> products;
    for (Operation *op : ops)
      if (auto mma = dyn_cast<MmaStartOp>(op))
        products.push_back(mma);
    for (Operation *op : llvm::make_filter_range(ops, llvm::IsaPred<CopyInOp>))
      seed(op);
    for (MmaStartOp mma : products)
      if (mma.isAsynchronous() && !isa<MmaWaitOp>(*mma->user_begin()))
        seed(mma);
    for (MmaStartOp mma : products)
      seed(mma);
    spread();
    for (MmaStartOp mma : products)
      if (isTile(mma.getA()))
        assignValue(mma.getA(), *operandLayout(mma.getAMutable(), opLayouts.at(mma)));
    spread();
  }

  /// The largest tile first; among equals, the access with the widest vectors.
  void spreadFromTheRest() {
    using Rank = std::pair<int64_t, int64_t>;
    std::multimap<Rank, Subject, std::greater<>> seeds;
    for (Operation *op : llvm::make_filter_range(ops, hasOwnLayout)) {
      bool isAccess = isa<LoadOp, StoreOp, AtomicOp>(op);
      int64_t width = isAccess ? alignedElements(cast<AccessOp>(op), facts) : 0;
      seeds.emplace(Rank(elementCount(workShape(op)), width), op);
    }
    for (Value variable : variables)
      seeds.emplace(Rank(elementCount(shapeOf(variable)), -1), variable);
    for (const auto &[rank, subject] : seeds) {
      if (const Value *variable = std::get_if<Value>(&subject))
        assignValue(*variable, anyLayout(*variable));
      else
        seed(std::get<Operation *>(subject));
      spread();
    }
  }

  Value inLayout(Value value, const std::optional<Layout> &wanted) {
    if (!isFree(value) && (!wanted || layoutOf(value) == *wanted))
      return value;
    Layout layout = wanted ? *wanted : anyLayout(value);
    Type type = withLayout(value.getType(), layout);
    if (Value known = versions.lookup({value, type}))
      return known;
    OpBuilder builder(kernel.getContext());
    builder.setInsertionPointAfterValue(value);
    Operation *version = nullptr;
    if (isFree(value) || canReload(value, layout)) {
      version = builder.clone(*value.getDefiningOp());
      version->getResult(0).setType(type);
      adaptOperands(version, layout);
    } else {
      version = ConvertOp::create(builder, value.getLoc(), type, value);
      remark(version) << "layout conversion "
                      << (stagingOf(version) ? "through shared memory" : "by shuffles")
                      << ", from [" << layoutOf(value).str() << "] to [" << layout.str() << "]";
    }
    return versions[{value, type}] = version->getResult(0);
  }

  void adaptOperands(Operation *op, const Layout &own) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isTile(operand.get()))
        continue;
      Value target = targetOf(operand);
      operand.set(inLayout(operand.get(), target ? layoutOf(target) : operandLayout(operand, own)));
    }
  }

  void rewrite() {
    for (const auto &[value, layout] : valueLayouts)
      Value(value).setType(withLayout(value.getType(), layout));
    for (Operation *op : ops) {
      if (auto wait = dyn_cast<MmaWaitOp>(op)) {
        for (auto [result, operand] : llvm::zip(wait.getResults(), wait.getValues()))
          result.setType(operand.getType());
      } else if (auto copy = dyn_cast<CopyInOp>(op)) {
        copy.setTileType(withLayout(copy.getTileType(), opLayouts.at(op)));
      } else if (hasOwnLayout(op)) {
        for (Value result : op->getResults())
          result.setType(withLayout(result.getType(), resultLayout(op, opLayouts.at(op))));
      }
    }
    for (Operation *op : ops)
      adaptOperands(op, opLayouts.lookup(op));
  }

  LogicalResult checkSizes() {
    WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
      for (Value value : llvm::make_filter_range(op->getResults(), isTile))
        if (int64_t held = layoutOf(value).registers(); held > mostElementsPerThread)
          return emitError(op->getLoc())
                 << "a tile of shape [" << shapeOf(value) << "] does not fit in registers: each of "
                 << Settings(op).warpsAt(op) * warpSize << " threads would hold " << held
                 << " elements, and the limit is " << mostElementsPerThread
                 << "; use smaller tiles or more warps";
      return WalkResult::advance();
    });
    return failure(result.wasInterrupted());
  }

  KernelOp kernel;
  ScalarFacts facts;
  /// The ops that touch tiles, in program order, but for the free ones.
  SmallVector<Operation *> ops;
  SmallVector<Value> variables;
  /// Each with the length of the longest chain of free ops before it.
  llvm::DenseMap<Operation *, int64_t> free;
  llvm::DenseMap<Operation *, Layout> opLayouts;
  llvm::DenseMap<Value, Layout> valueLayouts;
  llvm::DenseMap<std::pair<Value, Type>, Value> versions;
  std::deque<Subject> queue;
};

} // namespace

LogicalResult assignLayouts(KernelOp kernel) { return Assigner(kernel).run(); }

} // namespace tile
