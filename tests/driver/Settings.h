#pragma once

#include <cstdint>

namespace tile::sim {

struct Architecture {
  int number;
  int sharedBytesPerSm;
  int threadsPerSm;
  int blocksPerSm;

  /// The system keeps this much of every block's shared memory.
  static constexpr int reservedSharedBytes = 1024;
  /// What a block gets without opting in to more.
  static constexpr int defaultSharedBytes = 48 * 1024;

  int sharedBytesPerBlock() const { return sharedBytesPerSm - reservedSharedBytes; }
  bool hasClusters() const { return number >= 90; }
};

/// The TILE_FAKE_* variables, which docs/simulator.md lists.
struct Settings {
  /// Null if TILE_FAKE_ARCH names none, which acts as a machine without a GPU.
  const Architecture *architecture;
  int smCount;
  int driverVersion;
  uint64_t memoryBytes;
  bool execute;
  bool checkRaces;

  static Settings fromEnvironment();
  /// The newest PTX that this driver version can compile; 87 for PTX 8.7.
  int newestPtxVersion() const;
};

} // namespace tile::sim
