// What each GPU architecture offers, as far as the compiler uses it.
#pragma once

#include <cstdint>
#include <string_view>

namespace tile {

constexpr int64_t maxThreadsPerBlock = 1024;
constexpr int64_t registersPerBlock = 65536;
/// Every GPU with clusters runs the first. Not all run the second, so it is only ever tried.
constexpr int64_t portableClusterSize = 8;
constexpr int64_t maxClusterSize = 16;
constexpr int64_t warpsPerGroup = 4;
/// The widest access by one thread.
constexpr int64_t vectorBytes = 16;

struct Target {
  std::string_view name;
  int ptxVersion; ///< Times ten: the lowest with all that is used, so that old drivers load it.
  int64_t sharedBytes;
  bool fp8 = false;   ///< Conversions and `mma.sync`.
  bool wgmma = false; ///< With `stmatrix` and `setmaxnreg`.
  bool tma = false;   ///< With `elect` and `mbarrier.try_wait`.
  bool clusters = false;
  bool dependentLaunch = false;
  bool vectorAtomics = false; ///< Sums of f32, f16 and bf16; without them, none of bf16.
};

/// Null for an unknown name.
const Target *findTarget(std::string_view name);

/// What a producer thread keeps when it drives the copy engine, and when it copies by itself.
constexpr int64_t drivingRegisters = 24;
constexpr int64_t copyingRegisters = 72;

/// The registers of each consumer thread, where the block also has `producerWarps` that give up
/// all but `producerRegisters` each. Without reallocation, pass 0 for the latter.
int64_t consumerRegisters(int64_t warps, int64_t producerWarps, int64_t producerRegisters);

} // namespace tile
