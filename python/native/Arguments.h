// Turns the arguments of a Python call into `tile_arg`s, without running Python code.
#pragma once

#include <Python.h>

#include "python/native/DlPack.h"

namespace tile::python {

constexpr size_t maxArguments = 64;
constexpr int maxRank = 6;

/// What the launch path needs to know of a kernel.
struct Signature {
  size_t count;
  PyObject *names[maxArguments]; ///< Interned.
  uint64_t written;              ///< A bit for each parameter.
  uint64_t outputs;              ///< The `out` tensors, which a call gives back.
  uint64_t requiredOutputs;
};

class Arguments {
public:
  enum class Outcome : uint8_t {
    Ready,
    NeedsPython, ///< Something here is for the package's Python side to convert, or to refuse.
    Failed,      ///< A Python error is set.
  };

  /// `normalized` arguments come from that Python side, and may also be DLPack capsules or tuples
  /// of (address, type code, bits, device type, device id, shape, strides, read-only).
  Arguments(const Signature &signature, bool normalized)
      : signature(signature), normalized(normalized) {}
  Arguments(const Arguments &) = delete;
  Arguments &operator=(const Arguments &) = delete;
  ~Arguments();

  Outcome read(PyObject *positional, PyObject *keywords);
  /// Takes over the reference to `tensor`, as the output that was left out.
  Outcome adopt(size_t index, PyObject *tensor);
  /// The first tensor, or null.
  PyObject *model() const;

  /// By parameter. Those that were left out are absent, and their objects null.
  tile_arg args[maxArguments];
  PyObject *objects[maxArguments];
  void *stream = nullptr;
  uint64_t missingOutputs = 0; ///< The required ones.

private:
  Outcome readValue(size_t index, PyObject *value);
  Outcome readInteger(size_t index, PyObject *value);
  Outcome readTuple(size_t index, PyObject *value);
  Outcome readCapsule(size_t index, PyObject *value);
  Outcome readTensor(size_t index, const DlTensor &tensor, bool readOnly);
  size_t indexOf(PyObject *name) const;

  const Signature &signature;
  bool normalized;
  bool hasStream = false;
  uint64_t adopted = 0;
  /// Copies, since another thread may reshape a tensor while the launch runs without the GIL.
  int64_t shapes[maxArguments][maxRank];
  int64_t strides[maxArguments][maxRank];
};

} // namespace tile::python
