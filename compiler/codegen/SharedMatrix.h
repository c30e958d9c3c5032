// Threads reading and writing a swizzled matrix in shared memory.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace tile {

class SharedMatrix {
public:
  /// `origin` holds an i32 for each axis, which is added to all coordinates.
  SharedMatrix(Emitter &e, SharedType type, Reg base, Regs origin)
      : e(e), type(type), base(base), origin(std::move(origin)) {}
  SharedMatrix(Emitter &e, mlir::Value matrix, Regs origin)
      : SharedMatrix(e, llvm::cast<SharedType>(matrix.getType()), e.scalar(matrix),
                     std::move(origin)) {}
  SharedMatrix(Emitter &e, mlir::Value matrix) : SharedMatrix(e, matrix, {e.i32(0), e.i32(0)}) {}

  Address address(const Coordinates &offsets);

  /// The tile that begins at `corner`. What lies outside the matrix is garbage.
  Regs read(const Layout &layout, const Coordinates &corner = {0, 0});
  /// Writes the tile's elements, but not its padding, from the threads where `owner` holds.
  void write(const Layout &layout, llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<Reg> values,
             Reg owner);

private:
  /// Up to four blocks of 8 rows by 16 bytes, which one `ldmatrix` or `stmatrix` moves.
  struct Blocks {
    Address address;
    /// For each block, the registers that make up this thread's word of it.
    llvm::SmallVector<llvm::SmallVector<int64_t, 4>, 4> words;
    std::string suffix;
  };

  /// Empty unless the layout is made of such blocks, all inside the matrix.
  std::vector<Blocks> blocksOf(const Layout &layout, const Coordinates &corner);
  SharedMatrix shifted(llvm::ArrayRef<Reg> by);
  int64_t vectorWidth(const Layout &layout, int64_t extent);

  Emitter &e;
  SharedType type;
  Reg base;
  Regs origin;
  llvm::DenseMap<std::pair<int64_t, int64_t>, Reg> addresses;
};

} // namespace tile
