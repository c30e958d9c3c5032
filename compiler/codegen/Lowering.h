// One function for each op, from its operands' registers to its results'.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace tile {

/// Arguments, rings and terminators are left to the ops that hold them.
void lowerBlock(Emitter &e, mlir::Block &block);

// clang-format off
#define TILE_LOWERED_OPS(X)                                                                        \
  /* ControlLowering */   X(mlir::scf::ForOp) X(mlir::scf::IfOp) X(mlir::scf::WhileOp)             \
  /* RoleLowering */      X(RolesOp) X(BlockIndexOp) X(BarrierOp) X(TurnWaitOp) X(TurnPassOp)      \
  /* ClusterLowering */   X(ClusterRankOp)                                                         \
  /* ElementLowering */   X(ConstantOp) X(IotaOp) X(BelowOp) X(MapOp) X(ExternOp)                  \
  /* RearrangeLowering */ X(BroadcastOp) X(PermuteOp) X(ReshapeOp) X(ConvertOp) X(ConcatOp)        \
                          X(ExtractOp) X(FunnelOp)                                                 \
  /* FoldLowering */      X(ReduceOp) X(ScanOp)                                                    \
  /* LoadStoreLowering */ X(LoadOp) X(StoreOp) X(MisalignmentOp)                                   \
  /* PrefetchLowering */  X(PrefetchOp)                                                            \
  /* AtomicLowering */    X(AtomicOp)                                                              \
  /* SharedMatrix */      X(ToSharedOp) X(FromSharedOp) X(TransposeSharedOp)                       \
  /* RingLowering */      X(RingFillOp) X(RingTakeOp) X(RingReleaseOp)                             \
  /* TmaLowering */       X(CopyOutOp)                                                             \
  /* MmaLowering */       X(MmaStartOp)                                                            \
  /* WgmmaLowering */     X(MmaWaitOp)                                                             \
  /* DebugLowering */     X(PrintOp) X(AssertOp)
// clang-format on

#define TILE_DECLARE_LOWERING(Op) void lower(Emitter &e, Op op);
TILE_LOWERED_OPS(TILE_DECLARE_LOWERING)
#undef TILE_DECLARE_LOWERING

/// Defines the result of an access that only the owner of each element has carried out.
void defineFromOwners(Emitter &e, mlir::Operation *op, const Regs &owned);

/// Calls `write` so that each element of `value` that takes part is in exactly one call whose guard
/// holds, in one thread.
using WriteVector = llvm::function_ref<void(Address, llvm::ArrayRef<Reg> elements, Reg guard)>;
void writeInVectors(Emitter &e, AccessOp op, mlir::Value value, WriteVector write);

/// Of a conversion that needs no staging.
Regs convertByShuffles(Emitter &e, ConvertOp op);

/// Initialises the mailboxes, and tells the cluster that this block is running.
void setUpCluster(Emitter &e, KernelOp kernel);
/// Writes to every block's shared memory, and counts the bytes on that block's `mailbox`.
void post(Emitter &e, Address address, Reg value, Reg guard, Reg mailbox);
void awaitPosts(Emitter &e, Reg mailbox, int64_t bytes);

/// Initialises the barriers and cursors of the kernel's rings.
void setUpRings(Emitter &e, KernelOp kernel);
/// Waits until no other block can still release a slot of this one's.
void drainRings(Emitter &e, KernelOp kernel);
void waitForPhase(Emitter &e, Reg barrier, Reg phase);

void copyByThreads(Emitter &e, CopyInOp op);
/// The bytes are counted on the barrier `full`. A copy whose edge must be cleared waits on `edge`.
/// Gives whether it was such a one, for which all lanes have written to the buffer.
Reg copyByEngine(Emitter &e, CopyInOp op, Reg full, Reg edge, Reg edgePhase);

Regs startWgmma(Emitter &e, MmaStartOp op);
/// The registers of a left operand, with zeros in the padding of the summed axis.
Regs maskedLeftOperand(Emitter &e, MmaStartOp op);
/// The four words that a tensor core takes of the 16 rows from `row` and one step from `k`.
Regs leftFragment(Emitter &e, const Layout &layout, const Regs &left, DType type, int64_t row,
                  int64_t k);
/// The name of an operand type in `mma` and `wgmma`.
llvm::StringRef mmaTypeName(DType type);

} // namespace tile
