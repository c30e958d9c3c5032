#include "python/native/Arguments.h"

#include "python/native/Status.h"

#include <algorithm>
#include <bit>
#include <string>

namespace tile::python {
namespace {

using Outcome = Arguments::Outcome;

/// Such a subclass of PyTorch's inherits the interface, but its address need not hold its values.
bool dispatchesInPython(PyObject *type) {
  PyObject *hook = PyObject_GetAttrString(type, "__torch_dispatch__");
  bool found = hook && !PyCFunction_Check(hook);
  Py_XDECREF(hook);
  PyErr_Clear();
  return found;
}

/// PyTorch lends `z.conj().imag` without its sign. Asking takes time, and such a view steps over
/// the real parts, so a tensor with adjacent elements is not asked.
bool isLazilyNegated(PyObject *value, const tile_arg &tensor) {
  if (!tensor.strides)
    return false;
  for (int axis = 0; axis < std::min(tensor.rank, maxRank); ++axis)
    if (tensor.strides[axis] == 1 && tensor.shape[axis] > 1)
      return false;
  static PyObject *const method = PyUnicode_InternFromString("is_neg");
  PyObject *answer = PyObject_CallMethodObjArgs(value, method, nullptr);
  bool negated = answer == Py_True;
  Py_XDECREF(answer);
  PyErr_Clear();
  return negated;
}

const DlExchangeApi *findExchangeApi(PyObject *type) {
  if (dispatchesInPython(type))
    return nullptr;
  PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
  const auto *api = static_cast<const DlExchangeApi *>(
      capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : nullptr);
  Py_XDECREF(capsule);
  PyErr_Clear();
  while (api && api->version.major != 1)
    api = api->previous;
  return api && api->borrowTensor && api->currentStream ? api : nullptr;
}

/// The GIL guards the table. It holds its types, so that no address in it is used again.
const DlExchangeApi *exchangeApiOf(PyObject *value) {
  struct Known {
    PyObject *type;
    const DlExchangeApi *api;
  };
  static Known known[16];
  auto *type = reinterpret_cast<PyObject *>(Py_TYPE(value));
  for (Known &entry : known) {
    if (!entry.type)
      entry = {Py_NewRef(type), findExchangeApi(type)};
    if (entry.type == type)
      return entry.api;
  }
  return findExchangeApi(type);
}

Outcome refuse(PyObject *name, const char *problem) {
  std::string message = std::string("'") + PyUnicode_AsUTF8AndSize(name, nullptr) + "' " + problem;
  raiseError(TILE_ERROR_ARGUMENT, message.c_str());
  return Outcome::Failed;
}

} // namespace

Arguments::~Arguments() {
  for (; adopted; adopted &= adopted - 1)
    Py_DECREF(objects[std::countr_zero(adopted)]);
}

Outcome Arguments::adopt(size_t index, PyObject *tensor) {
  objects[index] = tensor;
  adopted |= uint64_t{1} << index;
  return readValue(index, tensor);
}

PyObject *Arguments::model() const {
  for (size_t i = 0; i < signature.count; ++i)
    if (args[i].kind == TILE_ARG_TENSOR)
      return objects[i];
  return nullptr;
}

size_t Arguments::indexOf(PyObject *name) const {
  const auto *end = signature.names + signature.count;
  const auto *found = std::find(signature.names, end, name);
  if (found == end)
    found = std::find_if(signature.names, end,
                         [&](PyObject *other) { return PyUnicode_Compare(name, other) == 0; });
  return found - signature.names;
}

Outcome Arguments::read(PyObject *positional, PyObject *keywords) {
  size_t count = PyTuple_Size(positional);
  if (count > signature.count)
    return Outcome::NeedsPython;
  for (size_t i = 0; i < signature.count; ++i)
    objects[i] = i < count ? PyTuple_GetItem(positional, i) : nullptr;

  PyObject *name = nullptr;
  PyObject *value = nullptr;
  for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &name, &value);) {
    if (size_t index = indexOf(name); index < signature.count) {
      if (objects[index])
        return Outcome::NeedsPython;
      objects[index] = value;
    } else if (PyUnicode_CompareWithASCIIString(name, "stream") == 0 && PyLong_CheckExact(value)) {
      stream = PyLong_AsVoidPtr(value);
      hasStream = true;
      if (PyErr_Occurred())
        return Outcome::Failed;
    } else {
      return Outcome::NeedsPython;
    }
  }

  for (size_t i = 0; i < signature.count; ++i) {
    args[i] = tile_arg_absent();
    if (objects[i] && objects[i] != Py_None) {
      if (Outcome outcome = readValue(i, objects[i]); outcome != Outcome::Ready)
        return outcome;
    } else {
      missingOutputs |= signature.requiredOutputs & uint64_t{1} << i;
    }
  }
  return Outcome::Ready;
}

Outcome Arguments::readValue(size_t index, PyObject *value) {
  if (PyBool_Check(value)) {
    args[index] = tile_arg_bool(value == Py_True);
  } else if (PyLong_CheckExact(value)) {
    return readInteger(index, value);
  } else if (PyFloat_CheckExact(value)) {
    args[index] = tile_arg_float(PyFloat_AsDouble(value));
  } else if (normalized && PyTuple_CheckExact(value)) {
    return readTuple(index, value);
  } else if (normalized && PyCapsule_CheckExact(value)) {
    return readCapsule(index, value);
  } else if (const DlExchangeApi *api = exchangeApiOf(value)) {
    DlTensor tensor{};
    if (api->borrowTensor(value, &tensor) != 0) {
      PyErr_Clear();
      return Outcome::NeedsPython;
    }
    if (tensor.device.type == TILE_DEVICE_CUDA && !hasStream) {
      if (api->currentStream(tensor.device.type, tensor.device.id, &stream) != 0)
        return Outcome::Failed;
      hasStream = true;
    }
    if (Outcome outcome = readTensor(index, tensor, false); outcome != Outcome::Ready)
      return outcome;
    if (isLazilyNegated(value, args[index]))
      return Outcome::NeedsPython;
  } else {
    return Outcome::NeedsPython;
  }
  return Outcome::Ready;
}

Outcome Arguments::readInteger(size_t index, PyObject *value) {
  int overflow = 0;
  args[index] = tile_arg_int(PyLong_AsLongLongAndOverflow(value, &overflow));
  if (overflow == 0)
    return Outcome::Ready;
  args[index] = tile_arg_uint(PyLong_AsUnsignedLongLong(value));
  if (!PyErr_Occurred())
    return Outcome::Ready;
  PyErr_Clear();
  return refuse(signature.names[index], "does not fit in 64 bits");
}

Outcome Arguments::readTuple(size_t index, PyObject *value) {
  unsigned long long address = 0;
  DlTensor tensor{.dtype = {.lanes = 1}, .shape = shapes[index], .strides = strides[index]};
  PyObject *shape = nullptr;
  PyObject *steps = nullptr;
  int readOnly = 0;
  if (!PyArg_ParseTuple(value, "KbbiiO!O!p", &address, &tensor.dtype.code, &tensor.dtype.bits,
                        &tensor.device.type, &tensor.device.id, &PyTuple_Type, &shape,
                        &PyTuple_Type, &steps, &readOnly))
    return Outcome::Failed;
  tensor.data = reinterpret_cast<void *>(address);
  tensor.rank = PyTuple_Size(shape);
  if (PyTuple_Size(steps) != tensor.rank)
    return refuse(signature.names[index], "needs one stride for each axis");
  for (int axis = 0; axis < std::min(tensor.rank, maxRank); ++axis) {
    tensor.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    tensor.strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(steps, axis));
  }
  return PyErr_Occurred() ? Outcome::Failed : readTensor(index, tensor, readOnly);
}

// The capsule is only borrowed: it keeps its name, and so frees its tensor itself.
Outcome Arguments::readCapsule(size_t index, PyObject *value) {
  if (PyCapsule_IsValid(value, "dltensor"))
    return readTensor(index, *static_cast<DlTensor *>(PyCapsule_GetPointer(value, "dltensor")),
                      false);
  const auto *versioned =
      static_cast<DlVersionedTensor *>(PyCapsule_GetPointer(value, "dltensor_versioned"));
  if (!versioned)
    return Outcome::Failed;
  if (versioned->version.major != 1)
    return refuse(signature.names[index], "comes in a version of DLPack other than 1");
  return readTensor(index, versioned->tensor, versioned->flags & DlVersionedTensor::readOnly);
}

Outcome Arguments::readTensor(size_t index, const DlTensor &tensor, bool readOnly) {
  if (readOnly && signature.written >> index & 1)
    return refuse(signature.names[index], "is written by the kernel, but is read-only");
  // The runtime refuses a higher rank before it looks at the shape.
  for (int axis = 0; axis < std::min(tensor.rank, maxRank); ++axis) {
    shapes[index][axis] = tensor.shape[axis];
    strides[index][axis] = tensor.strides ? tensor.strides[axis] : 0;
  }
  uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byteOffset;
  args[index] =
      tile_arg_tensor(reinterpret_cast<void *>(address), tensor.dtype, tensor.device, tensor.rank,
                      shapes[index], tensor.strides ? strides[index] : nullptr);
  return Outcome::Ready;
}

} // namespace tile::python
