#pragma once

#include "tests/simulator/Module.h"
#include "tests/simulator/TensorMap.h"

#include <gtest/gtest.h>

namespace tile::sim {

/// Runs a few lines of PTX as the body of a kernel `k`. The body can use %r0-63, %rd0-15, %h0-7
/// and %p0-7, and these:
///
///   tid, rank      the thread's index, and the block's rank in its cluster
///   in, out        the global addresses of `input` and `output`
///   myIn, myOut    the thread's word in each; in `output`, later blocks follow earlier ones
///   sh, mySh       the address of dynamic shared memory, and of the thread's word in it
///   first          a predicate for thread 0
///   map            the generic address of `tensorMap`
class Simulator : public testing::Test {
protected:
  static constexpr size_t words = 16384;

  /// Returns the error of the load or the launch, or an empty string.
  std::string run(const std::string &body);
  /// Passes if the error contains `part`.
  testing::AssertionResult faults(const std::string &body, const std::string &part);
  /// Passes if the body runs, and faults with `part` once the first `dropped` is taken out of it.
  testing::AssertionResult needs(const std::string &body, const std::string &dropped,
                                 const std::string &part);

  /// Spins until the mbarrier at this address has completed a phase of this parity.
  static std::string waitFor(const std::string &address, int parity = 0);
  /// Thread 0 initializes the mbarrier, and the block synchronizes.
  static std::string initialize(const std::string &address, int count);

  template <typename T>
  static T *as(std::span<uint32_t> buffer) {
    return reinterpret_cast<T *>(buffer.data());
  }

  GlobalMemory memory;
  /// Word i starts as i.
  std::span<uint32_t> input = allocate(true);
  std::span<uint32_t> output = allocate(false);
  TensorMap tensorMap;
  Launch launch = {.block = {32}, .dynamicSharedBytes = 32768};
  std::string target = "sm_90a";
  /// Text before the kernel, and between its parameters and its body.
  std::string declarations, directives;
  uint64_t cycles = 0;

private:
  std::span<uint32_t> allocate(bool counting);
};

} // namespace tile::sim
