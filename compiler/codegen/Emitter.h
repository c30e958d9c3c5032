// The state of code generation for one kernel: what each value has become, and which thread this
// is.
#pragma once

#include "compiler/analysis/ScalarFacts.h"
#include "compiler/codegen/PtxBuilder.h"
#include "compiler/target/Settings.h"

namespace tile {

/// An integer address, with a constant part that goes into the instruction.
struct Address {
  Reg base;
  int64_t offset = 0;
};

enum class Space : uint8_t {
  Global,
  /// Global memory that other threads of the block may be writing too.
  GlobalContended,
  Shared,
  SharedCluster,
};

/// The warps that run the code being emitted.
struct Role {
  int64_t warps = 0;
  /// This thread's, from 0 within the role.
  Reg warp = nullptr;
  int barrier = 0;
};

/// A thread's position in a ring. Both are variables.
struct Cursor {
  Reg slot = nullptr;
  Reg phase = nullptr;
};

struct RingCursors {
  Cursor fill, take, release;
  Reg edgePhase = nullptr;
};

class Emitter : public PtxBuilder {
public:
  Emitter(llvm::Module &module, KernelOp kernel)
      : PtxBuilder(module), settings(kernel), target(settings.target()) {}

  /// A tile's registers in the order of its layout. A scalar has one; a matrix in shared memory has
  /// its address; a tensor has its address and then its strides.
  const Regs &operator[](mlir::Value value) const { return values.find(value)->second; }
  Reg scalar(mlir::Value value) const { return (*this)[value][0]; }
  void define(mlir::Value value, Regs registers) { values[value] = std::move(registers); }
  /// The register of a broadcasting operand for the element with these constant coordinates.
  Reg at(mlir::Value value, const Coordinates &offsets) const {
    return (*this)[value][layoutOf(value).registerAt(offsets)];
  }

  Reg digitValue(const Digit &digit);
  /// This thread's part of each coordinate, from the digits of level `from` and above.
  Regs threadOffsets(const Layout &layout, Level from = Level::Lane);
  /// True in one of the threads that hold each element, among the levels up to `highest`.
  Reg isOwner(const Layout &layout, Level highest = Level::Block);
  /// False for padding.
  Reg isInside(const Layout &layout, llvm::ArrayRef<Reg> thread, const Coordinates &offsets,
               llvm::ArrayRef<int64_t> shape);

  /// Reads as many neighbouring elements as `otherwise` has, which they are where `guard` is false.
  Regs load(Space space, Address address, DType type, Reg guard, llvm::ArrayRef<Reg> otherwise);
  Reg load(Space space, Address address, DType type) {
    return load(space, address, type, getTrue(), zero(type))[0];
  }
  void store(Space space, Address address, llvm::ArrayRef<Reg> elements, Reg guard);
  /// Writes this block's shared memory, or that of every block of the cluster.
  void storeShared(Address address, llvm::ArrayRef<Reg> elements, Reg guard, bool everyBlock);
  /// The shared memory that allocation gave to the op.
  Reg sharedOf(mlir::Operation *op);
  /// Waits until nobody reads what the op's scratch memory held before.
  void claimScratch(mlir::Operation *op, bool everyBlock);

  Reg clusterRank();
  /// The same place in the shared memory of another block of the cluster.
  Reg inBlock(Reg address, Reg rank);
  /// Waits until all blocks of the cluster have set themselves up, unless the thread already has.
  void joinCluster();

  /// For all threads of the role, in this block or in the whole cluster.
  void barrier(bool everyBlock = false);
  void syncWarp() { ptx("bar.warp.sync 0xffffffff;"); }
  /// Another lane's value. `mode` is that of `shfl`, which says what `lane` means.
  Reg shuffle(llvm::StringRef mode, Reg value, DType type, Reg lane);
  /// An instruction in a basic block of its own. Within a block, ptxas moves a wait in front of the
  /// very work that should hide it, and arithmetic across any barrier.
  void apart(const llvm::Twine &text, llvm::ArrayRef<Reg> inputs = {});
  /// True in one thread of the role.
  Reg isFirstThread() { return CreateIsNull(CreateOr(role.warp, lane)); }
  /// True in one lane of the warp, always the same.
  Reg elect();
  /// Makes ordinary writes to shared memory visible to the copy engine and to wgmma.
  void fenceAsyncProxy() { ptx("fence.proxy.async.shared::cta;"); }

  Settings settings;
  const Target &target;
  ScalarFacts facts;
  Role role;
  Reg lane = nullptr;
  /// Within the cluster.
  Reg block = nullptr;
  /// Which of a thread block's grid points this thread works on.
  Reg team = nullptr;
  Reg sharedBase = nullptr;
  /// A variable, for `joinCluster`.
  Reg hasJoined = nullptr;
  /// Whether a multiply and an add may become one instruction.
  bool mayFuse = true;
  /// The floats that are a thread's coordinate plus a constant.
  llvm::DenseMap<Reg, std::pair<Reg, int64_t>> realOffsets;
  /// The registers that each `wgmma` product reads until its wait.
  llvm::DenseMap<mlir::Value, Regs> leftOperands;
  llvm::DenseMap<mlir::Operation *, Reg> tensorMaps;
  llvm::DenseMap<mlir::Value, RingCursors> cursors;
  /// Sets the source line of the instructions that follow.
  std::function<void(mlir::Location)> locate;

private:
  llvm::DenseMap<mlir::Value, Regs> values;
};

} // namespace tile
