#include "compiler/target/Target.h"
#include "dialect/Layout.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace tile {

const Target *findTarget(std::string_view name) {
  constexpr int64_t kib = 1024;
  static constexpr Target targets[] = {
      {.name = "sm_80", .ptxVersion = 80, .sharedBytes = 163 * kib},
      {.name = "sm_86", .ptxVersion = 80, .sharedBytes = 99 * kib},
      {.name = "sm_89", .ptxVersion = 84, .sharedBytes = 99 * kib, .fp8 = true},
      {.name = "sm_90a",
       .ptxVersion = 84,
       .sharedBytes = 227 * kib,
       .fp8 = true,
       .wgmma = true,
       .tma = true,
       .clusters = true,
       .dependentLaunch = true,
       .vectorAtomics = true},
      {.name = "sm_100",
       .ptxVersion = 86,
       .sharedBytes = 227 * kib,
       .fp8 = true,
       .clusters = true,
       .vectorAtomics = true},
      {.name = "sm_120",
       .ptxVersion = 87,
       .sharedBytes = 99 * kib,
       .fp8 = true,
       .vectorAtomics = true},
  };
  for (const Target &target : targets)
    if (target.name == name)
      return &target;
  return nullptr;
}

int64_t consumerRegisters(int64_t warps, int64_t producerWarps, int64_t producerRegisters) {
  // Each of the four schedulers has its own quarter of the registers, given out in eights.
  int64_t groups = llvm::divideCeil(warps, warpsPerGroup);
  int64_t allGroups = llvm::divideCeil(warps + producerWarps, warpsPerGroup);
  int64_t atLaunch = llvm::alignDown(registersPerBlock / (warpsPerGroup * warpSize * allGroups), 8);
  if (producerRegisters > 0 && producerRegisters < atLaunch)
    atLaunch = llvm::alignDown((atLaunch * allGroups - producerRegisters) / groups, 8);
  return std::min<int64_t>(atLaunch, 248);
}

} // namespace tile
