// The address of each element of an access, and whether it takes part.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace tile {

/// What is indexed. Extents and strides are i64, and strides count bytes.
struct Indexed {
  Reg base;
  Regs extents;
  Regs strides;
};

/// Keeps what it computes, so it must not be used outside the branch that it was made in.
class Addressing {
public:
  /// `thread` is the part of each tile coordinate that is not constant, and `layout` bounds it.
  Addressing(Emitter &e, AccessOp op, const Indexed &source, const Layout &layout, Regs thread);
  /// Of an access to a tensor, in its tile's layout.
  Addressing(Emitter &e, AccessOp op);

  static Indexed tensorOperand(Emitter &e, AccessOp op);

  Address address(const Coordinates &offsets);
  /// Whether the element is inside the tile, the source and the spans' limits.
  Reg inBounds(const Coordinates &offsets);
  Reg mask(const Coordinates &offsets);
  Reg takesPart(const Coordinates &offsets) { return e.both(inBounds(offsets), mask(offsets)); }

  /// Whether the coordinate is known to lie within the span, in every thread.
  bool isInterior(int64_t axis, int64_t offset) const;
  /// The first coordinate along the tile axis that lies beyond the span's end.
  Reg end(int64_t axis) const { return bounds[axis].high; }
  /// How many elements from this one on lie before that.
  Reg remaining(int64_t axis, const Coordinates &offsets);

private:
  struct Bounds {
    Reg low;
    Reg high;
    Reg stride = nullptr;
    /// What is known of them before the kernel runs.
    int64_t lowAtMost = 0;
    int64_t highAtLeast = 0;
  };

  void addSpan(const AxisIndex &index, Reg extent, Reg stride);
  Reg isBelow(int64_t axis, int64_t offset, Reg bound);
  /// Equal calls give the same register.
  Reg shared(llvm::Instruction::BinaryOps opcode, Reg left, Reg right);

  Emitter &e;
  AccessOp op;
  Indexed source;
  Layout layout;
  Regs thread;
  llvm::SmallVector<Bounds, 4> bounds;
  Reg base;
  Reg positionsInside;
  llvm::DenseMap<std::tuple<unsigned, Reg, Reg>, Reg> computed;
};

/// The most elements that each thread can move at once along `contiguousAxis`.
int64_t vectorWidth(Emitter &e, AccessOp op);

/// Whether the access's mask differs within a vector.
bool maskVaries(AccessOp op);

/// The registers that follow the one at `offsets` along an axis.
llvm::SmallVector<Coordinates> neighbours(Coordinates offsets, int64_t axis, int64_t count);

} // namespace tile
