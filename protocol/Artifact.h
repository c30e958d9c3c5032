// A compiled kernel with its launch plan. It describes itself, so launching needs no compiler.
#pragma once

#include "protocol/Request.h"

namespace tile {

/// How the copy engine sees a tensor: the arguments of cuTensorMapEncodeTiled that do not come
/// from the launch. Element strides are 1, there is no interleaving, and the outside reads as zero.
struct TensorMapPlan {
  /// The tensor's axes, innermost first. The first is the unit axis.
  std::vector<int> axes;
  /// Elements of one box along each of `axes`.
  std::vector<int> box;
  int swizzleBytes = 0; ///< 0, 32, 64 or 128.
};

/// One parameter of the PTX entry, in order.
struct KernelArgument {
  enum class Kind : uint8_t {
    Address,   ///< Of the tensor `name`: 8 bytes.
    Stride,    ///< Of the tensor `name` along `axis`, in elements: an i64.
    Value,     ///< The dimension, scalar or `SM_COUNT` called `name`, in its own type.
    TensorMap, ///< Of the tensor `name`: 128 bytes, by value.
  };

  Kind kind = Kind::Address;
  std::string name;
  int axis = 0;
  TensorMapPlan map;
};

/// An `extern fn` that the code calls. The PTX declares it `.extern` under `symbol()`, with each
/// type widened by `passedAs`, and the runtime defines it as a call of the user's function.
struct ExternFunction {
  std::string name;
  int source = 0; ///< The index of its CUDA C++ file in `Sources`.
  std::vector<DType> parameters;
  DType result = DType::F32;

  std::string symbol() const { return "tile_extern_" + name; }
  bool operator==(const ExternFunction &) const = default;

  static constexpr DType passedAs(DType type) {
    if (isFloat(type))
      return type == DType::F64 ? type : DType::F32;
    return type == DType::I64 || type == DType::U64 || type == DType::U32 ? type : DType::I32;
  }
};

/// Why a line took the path that it did, for `tilec explain`.
struct Remark {
  SourcePosition position;
  std::string text;
};

/// The launch grid has one axis, of
///   cluster * min(cdiv(points, pointsPerBlock), persistent ? resident clusters : no limit)
/// blocks, where `points` is the product of `Entry::grid`.
struct Artifact {
  std::string code; ///< In the form that the request asked for.
  std::string symbol;
  std::string architecture;
  std::vector<KernelArgument> arguments;
  int threads = 0;
  int sharedBytes = 0; ///< Dynamic shared memory.
  int cluster = 1;     ///< Blocks of a cluster. The code declares it, too.
  int pointsPerBlock = 1;
  /// Blocks loop over the grid points, so any number of them covers the grid.
  bool persistent = false;
  /// Launch with programmatic stream serialization: the code waits for its predecessor itself.
  bool dependentLaunch = false;

  /// Every knob's value in this code.
  Knobs knobs;
  /// Other settings of the knobs that are worth a trial, the most promising first. Each is complete
  /// enough to be requested as it is, and keeps what the request pinned.
  std::vector<Knobs> alternatives;
  std::vector<ExternFunction> externs;
  std::vector<Remark> remarks;
};

} // namespace tile
