// Warp groups that start their products at the same time also take their exponentials at the same
// time, and each unit then idles while the other works. Made to use one of the two in turn, the
// groups fall out of step.
#include "compiler/Passes.h"
#include "compiler/analysis/Carried.h"
#include "compiler/layout/Scratch.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

/// The values of the `turns` knob.
enum Turns : uint8_t { None, AtProducts, AtExponentials };

/// Each thread's exponentials must take long enough to pay for two barriers.
constexpr int64_t fewestExponentials = 32;

/// A turn is held from before one op until before another.
struct Section {
  Operation *begin;
  Operation *end;
};

/// A group that met a barrier while it had the turn would wait for one that waits for the turn.
bool mayBlock(Operation *op) {
  return isControlFlow(op) || isa<BarrierOp>(op) || scratchBytes(op) > 0;
}

/// The starts of the products that a rotated trip has in flight at this wait.
std::optional<Section> startsBefore(MmaWaitOp wait) {
  if (wait.getPending() == 0 || wait.getNumResults() == 0)
    return std::nullopt;
  Section section{nullptr, wait};
  bool blocked = false;
  for (Operation *op = wait->getPrevNode(); op; op = op->getPrevNode()) {
    blocked |= mayBlock(op);
    if (isa<MmaStartOp>(op) && blocked)
      return std::nullopt;
    if (isa<MmaStartOp>(op))
      section.begin = op;
  }
  return section.begin ? std::optional(section) : std::nullopt;
}

/// A loop's first large exponential, and the arithmetic behind it, which fills the gaps.
std::optional<Section> exponentialsOf(scf::ForOp loop) {
  if (loop.getOps<MmaWaitOp>().empty() || isPointLoop(loop) ||
      llvm::any_of(*loop.getBody(), [](Operation &op) { return scratchBytes(&op) > 0; }))
    return std::nullopt;
  for (MapOp op : loop.getOps<MapOp>()) {
    if ((op.getFn() != Fn::Exp && op.getFn() != Fn::Exp2) ||
        layoutOf(op).registers() < fewestExponentials)
      continue;
    Section section{op, op->getNextNode()};
    if (auto input = op.getInputs()[0].getDefiningOp<MapOp>(); input && input == op->getPrevNode())
      section.begin = input;
    while (isa<ConstantOp, MapOp, ReshapeOp, BroadcastOp, ReduceOp>(section.end))
      section.end = section.end->getNextNode();
    return section;
  }
  return std::nullopt;
}

} // namespace

LogicalResult takeTurns(KernelOp kernel) {
  Settings settings(kernel);
  if (settings.warps() <= warpsPerGroup || settings.warps() % warpsPerGroup != 0 ||
      settings.producerWarps() == 0)
    return success();
  std::array<SmallVector<Section>, 3> sections;
  kernel.walk([&](MmaWaitOp wait) {
    if (std::optional<Section> section = startsBefore(wait))
      sections[AtProducts].push_back(*section);
  });
  kernel.walk([&](scf::ForOp loop) {
    if (std::optional<Section> section = exponentialsOf(loop))
      sections[AtExponentials].push_back(*section);
  });
  auto ifPossible = [&](Turns kind) -> int64_t { return sections[kind].empty() ? None : kind; };
  if (ifPossible(AtProducts) == None && ifPossible(AtExponentials) == None)
    return success();
  int64_t chosen =
      settings.decide("turns", ifPossible(AtProducts), {ifPossible(AtExponentials), None});
  for (auto [begin, end] : sections[chosen]) {
    OpBuilder builder(begin);
    TurnWaitOp::create(builder, begin->getLoc());
    builder.setInsertionPoint(end);
    TurnPassOp::create(builder, end->getLoc());
    remark(begin) << "the warp groups take turns at the "
                  << (chosen == AtProducts ? "tensor cores" : "exponentials");
  }
  return success();
}

} // namespace tile
