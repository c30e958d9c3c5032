// The target, the knobs and the shape of a block, kept as attributes of the kernel so that every
// pass can run alone on a text file:
//
//   tile.kernel "k" attributes {target = "sm_90a", knobs = {warps = 8}} { ... }
#pragma once

#include "compiler/target/Target.h"
#include "dialect/Ops.h"
#include "protocol/Request.h"

namespace tile {

class Settings {
public:
  /// Of the kernel that is, or holds, `op`.
  explicit Settings(mlir::Operation *op);

  /// sm_90a unless the kernel names another.
  const Target &target() const;
  void setTarget(const Target &target);

  /// Set if the user pinned the knob or a pass has decided it.
  std::optional<int64_t> knob(llvm::StringRef name) const;
  Knobs knobs() const;
  void setKnob(llvm::StringRef name, int64_t value);
  /// Gives the knob's value, which is `preferred` unless it is pinned. If it is not, the tuner is
  /// told to try `alternatives`.
  int64_t decide(llvm::StringRef name, int64_t preferred, llvm::ArrayRef<int64_t> alternatives);
  /// What `decide` has proposed, one knob at a time.
  std::vector<Knobs> alternatives() const;

  /// The warps that compute, which are the block's first.
  int64_t warps() const { return knob("warps").value_or(warpsPerGroup); }
  int64_t cluster() const { return knob("cluster").value_or(1); }
  /// The blocks of a cluster that have a grid point each.
  int64_t paired() const { return knob("multicast") == 1 ? 2 : 1; }
  /// All blocks of a cluster, whether they share a grid point or have one each.
  int64_t blocksPerCluster() const { return cluster() * paired(); }
  /// The warps that fill rings, which follow the others.
  int64_t producerWarps() const;
  /// The warps of the role that runs `op`.
  int64_t warpsAt(mlir::Operation *op) const;
  /// How many grid points share a thread block, a warp each.
  int64_t teams() const { return number("teams", 1); }
  void setTeams(int64_t count) { setNumber("teams", count); }
  /// How many grid points are computed as one.
  int64_t batchedPoints() const { return number("batched_points", 1); }
  void setBatchedPoints(int64_t count) { setNumber("batched_points", count); }
  int64_t threads() const { return (warps() * teams() + producerWarps()) * warpSize; }

  /// The shared memory of a block, and of each of its teams if it has several.
  int64_t sharedBytes() const { return number("shared_bytes", 0); }
  void setSharedBytes(int64_t bytes) { setNumber("shared_bytes", bytes); }
  int64_t teamBytes() const { return number("team_bytes", 0); }
  void setTeamBytes(int64_t bytes) { setNumber("team_bytes", bytes); }

private:
  int64_t number(llvm::StringRef name, int64_t otherwise) const;
  void setNumber(llvm::StringRef name, int64_t value);

  mutable KernelOp kernel;
};

} // namespace tile
