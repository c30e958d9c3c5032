// How the blocks of a cluster meet. A barrier that orders their memory waits for all their accesses
// under way, so a fold posts its few values to the other blocks, which count them on an mbarrier.
#include "compiler/codegen/Lowering.h"
#include "compiler/layout/FoldPlan.h"

using namespace mlir;

namespace tile {

void setUpCluster(Emitter &e, KernelOp kernel) {
  if (e.settings.blocksPerCluster() == 1)
    return;
  e.when(e.isFirstThread(), [&] {
    kernel.walk([&](Operation *op) {
      if (std::optional<Mailbox> mailbox = mailboxOf(op))
        e.ptx("mbarrier.init.shared.b64 [$0], 1;", e.add(e.sharedOf(op), mailbox->offset));
    });
    e.ptx("fence.mbarrier_init.release.cluster;");
  });
  e.ptx("barrier.cluster.arrive.relaxed.aligned;");
  e.hasJoined = e.newVariable(e.getInt1Ty());
  e.CreateStore(e.getFalse(), e.hasJoined);
  if (e.settings.paired() > 1)
    e.joinCluster();
}

void awaitPosts(Emitter &e, Reg mailbox, int64_t bytes) {
  e.ptx("mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;", {mailbox, e.i32(bytes)},
        e.isFirstThread());
  waitForPhase(e, mailbox, e.i32(0));
}

void post(Emitter &e, Address address, Reg value, Reg guard, Reg mailbox) {
  unsigned bits = value->getType()->getScalarSizeInBits();
  std::string text = llvm::formatv(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b{0} [$0+{1}], $1, [$2];", bits,
      address.offset);
  e.when(guard, [&] {
    for (int64_t rank = 0; rank < e.settings.cluster(); ++rank)
      e.ptx(text, {e.inBlock(address.base, e.i32(rank)), e.CreateBitCast(value, e.getIntNTy(bits)),
                   e.inBlock(mailbox, e.i32(rank))});
  });
}

void lower(Emitter &e, ClusterRankOp op) {
  e.define(op, {e.CreateZExt(e.clusterRank(), e.getInt64Ty())});
}

} // namespace tile
