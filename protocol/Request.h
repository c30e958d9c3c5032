// What the runtime asks of the compiler. A request is complete: the compiler opens no file.
#pragma once

#include "protocol/Signature.h"

#include <map>

namespace tile {

struct SourceFile {
  std::string path; ///< Shown in diagnostics.
  std::string text;
  /// For each path that the file names in `import` or `from`, its index in `Sources`.
  std::map<std::string, int> references;
};

/// The root file, then every file that it reaches.
using Sources = std::vector<SourceFile>;

/// What compiled code may assume of a tensor argument. Axes of extent 1 have no stride to speak
/// of, and satisfy whatever is said of strides here.
struct TensorClass {
  /// The axis whose stride is one element, or -1.
  int unitAxis = -1;
  /// The largest power of two, up to 16, that divides the address and, in bytes, the stride of
  /// every axis but `unitAxis`.
  int alignment = 1;
  /// A tensor map can describe it: `alignment` is 16, there is a unit axis, it is not empty, and
  /// its strides are positive and under 2^40 bytes. If it is written, its extent along the unit
  /// axis is also a multiple of 16 bytes.
  bool mappable = false;
  /// It may share memory with another argument, and one of the two is written.
  bool mayOverlap = false;

  bool operator==(const TensorClass &) const = default;
};

/// One instance of a kernel.
struct Specialization {
  std::string entry;
  std::map<std::string, DType> types;
  /// `const` parameters, compiled-in dimensions and tuned names.
  std::map<std::string, Scalar> constants;
  /// Optional parameters that were left out.
  std::vector<std::string> absent;
  /// Every tensor that was passed.
  std::map<std::string, TensorClass> tensors;
  /// Every extent of every tensor, and the number of grid points, is under 2^31.
  bool narrow = true;
  /// Keep `assert`, and on the CPU look for conflicts between blocks.
  bool check = false;
};

/// The compiler's own tuning parameters, by name. One that is left out takes its default.
using Knobs = std::map<std::string, int64_t>;

struct KnobRange {
  std::string_view name;
  int64_t least;
  int64_t most;
};
/// In the order in which the tuner tries their alternatives.
constexpr KnobRange knobRanges[] = {{"warps", 1, 32},     {"multicast", 0, 1}, {"prefetch", 0, 64},
                                    {"resident", 0, 32},  {"stages", 1, 64},   {"cluster", 1, 16},
                                    {"persistent", 0, 1}, {"group", 1, 1024},  {"turns", 0, 2},
                                    {"overlap", 0, 1},    {"batch", 1, 1024}};

enum class Emit : uint8_t { Tile, Llvm, Ptx };

struct CompileRequest {
  Sources sources;
  Specialization specialization;
  std::string architecture; ///< "sm_90a"
  Knobs knobs;
  Emit emit = Emit::Ptx;
};

struct HostTensor {
  uint64_t address = 0;
  std::vector<int64_t> strides; ///< In elements.
};

/// One launch on the CPU, in the caller's address space.
struct InterpretRequest {
  Sources sources;
  Specialization specialization;
  std::map<std::string, HostTensor> tensors;
  /// Run-time dimensions, scalar parameters and `SM_COUNT`.
  std::map<std::string, Scalar> scalars;
};

} // namespace tile
