// A block's accesses happen in program order, but its threads run apart. Where two accesses may
// touch one element from different threads and one of them writes, a barrier goes between them.
#include "compiler/Passes.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/analysis/Carried.h"
#include "compiler/analysis/Slice.h"
#include "compiler/layout/LayoutRules.h"
#include "compiler/layout/Staging.h"

using namespace mlir;

namespace tile {
namespace {

/// The accesses since the last barrier, and whether each may be from an earlier trip of a loop,
/// when the same index values stood for other positions.
using Pending = llvm::DenseMap<Operation *, bool>;

void merge(Pending &into, const Pending &from) {
  for (auto [access, earlierTrip] : from)
    into[access] |= earlierTrip;
}

bool needsOrder(Operation *op) {
  return isa<LoadOp, StoreOp, AtomicOp>(op) && !isUnchanging(tensorOf(cast<AccessOp>(op)));
}

/// Whether each element is touched by the same, single thread in both.
bool sameThreads(AccessOp first, AccessOp second) {
  bool manyRead = isReplicated(first, layoutOf(first.getTileType())) &&
                  (isa<LoadOp>(first) || isa<LoadOp>(second));
  return hasOnlySpans(first) && !manyRead && first.getIndexed() == second.getIndexed() &&
         first.getAlong() == second.getAlong() &&
         llvm::equal(first.getIndices(), second.getIndices()) &&
         first.getTileType() == second.getTileType();
}

bool commute(Operation *first, Operation *second) {
  auto left = dyn_cast<AtomicOp>(first);
  auto right = dyn_cast<AtomicOp>(second);
  if (!left || !right)
    return isa<LoadOp>(first) && isa<LoadOp>(second);
  return left.getKind() == right.getKind() && commutes(left.getKind()) &&
         left.getSource() == right.getSource() && left->use_empty() && right->use_empty();
}

void visit(Block &block, Pending &pending);

void visitBranch(scf::IfOp branch, Pending &pending) {
  Pending otherwise = pending;
  visit(*branch.thenBlock(), pending);
  if (branch.elseBlock())
    visit(*branch.elseBlock(), otherwise);
  merge(pending, otherwise);
}

/// A trip starts with what any trip may leave, which is at most every access in the loop. The trips
/// of a persistent block are different points, and owe each other nothing.
void visitLoop(Operation *loop, Pending &pending) {
  if (!isPointLoop(loop))
    loop->walk([&](Operation *op) {
      if (needsOrder(op))
        pending[op] = true;
    });
  Pending afterwards = pending;
  for (Region &region : loop->getRegions())
    visit(region.front(), pending);
  pending = afterwards;
}

void visit(Block &block, Pending &pending) {
  for (Operation &op : block) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      visitBranch(branch, pending);
    else if (isLoop(&op))
      visitLoop(&op, pending);
    else if (auto roles = dyn_cast<RolesOp>(op))
      visit(roles.getConsumer().front(), pending);
    if (!needsOrder(&op))
      continue;
    auto access = cast<AccessOp>(op);
    bool conflicts = llvm::any_of(pending, [&](const auto &entry) {
      auto earlier = cast<AccessOp>(entry.first);
      return mayAlias(tensorOf(earlier), tensorOf(access)) && !commute(earlier, access) &&
             (entry.second || !sameThreads(earlier, access));
    });
    if (conflicts) {
      OpBuilder builder(&op);
      BarrierOp::create(builder, op.getLoc());
      pending.clear();
    }
    pending.try_emplace(&op, false);
  }
}

void markSteeringLoads(KernelOp kernel) {
  Slice conditions;
  kernel.walk([&](Operation *op) {
    if (isControlFlow(op))
      conditions.add(op);
  });
  for (Operation *op : conditions.operations())
    if (auto load = dyn_cast<LoadOp>(op); load && isTileType(load.getType()) && needsOrder(load))
      op->setAttr(steersAttribute, UnitAttr::get(op->getContext()));
}

} // namespace

LogicalResult orderMemory(KernelOp kernel) {
  markSteeringLoads(kernel);
  Pending pending;
  visit(*kernel.getBody(), pending);
  return success();
}

} // namespace tile
