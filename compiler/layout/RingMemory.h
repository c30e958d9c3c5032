// Where the slots and barriers of a ring lie.
#pragma once

#include "dialect/Ops.h"

namespace tile {

/// The widest swizzle repeats after this many bytes, and takes its phase from the address.
constexpr int64_t swizzleAlignment = 1024;
constexpr int64_t barrierBytes = 8;
/// On a ring: where its barriers begin.
constexpr llvm::StringLiteral barriersAttribute = "barriers";

/// Where a member begins within a slot.
inline int64_t memberOffset(RingOp ring, size_t member) {
  int64_t offset = 0;
  for (mlir::Attribute type : ring.getMembers().getValue().take_front(member)) {
    auto shared = llvm::cast<SharedType>(llvm::cast<mlir::TypeAttr>(type).getValue());
    offset += llvm::alignTo(shared.getBytes(), swizzleAlignment);
  }
  return offset;
}

inline int64_t slotBytes(RingOp ring) { return memberOffset(ring, ring.getMembers().size()); }

/// A "full" barrier for each slot, an "empty" one for each, and one on which the producer waits for
/// a copy whose edge it must clear.
inline int64_t barrierCount(RingOp ring) { return 2 * *ring.getDepth() + 1; }

} // namespace tile
