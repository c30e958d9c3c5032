// The tile is cut into pieces along its contiguous axis, and each thread asks for some of them.
#include "compiler/analysis/AccessFacts.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"
#include "dialect/CoalescedLayout.h"

using namespace mlir;

namespace tile {

void lower(Emitter &e, PrefetchOp op) {
  constexpr int64_t pieceBytes = 64;
  int64_t axis = contiguousAxis(op);
  int64_t piece = pieceBytes / byteWidth(dtypeOf(op.getTileType()));
  Shape counts(shapeOf(op.getTileType()));
  counts[axis] = llvm::divideCeil(counts[axis], piece);
  Layout pieces = coalescedLayout(counts, axis, /*vector=*/1, e.role.warps, e.settings.cluster());
  Digits digits = pieces.digits(axis);
  digits.insert(digits.begin(), {Level::Register, piece});
  Layout layout = pieces.withDigits(axis, digits);

  Addressing addressing(e, op, Addressing::tensorOperand(e, op), layout, e.threadOffsets(layout));
  Reg owner = e.isOwner(layout);
  for (Coordinates offsets : pieces.registerOffsets()) {
    offsets[axis] *= piece;
    Address address = addressing.address(offsets);
    Reg guard = e.both(owner, addressing.inBounds(offsets));
    e.ptx(llvm::formatv("prefetch.global.L2 [$0+{0}];", address.offset), address.base, guard);
  }
}

} // namespace tile
