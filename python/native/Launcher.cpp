#include "python/native/Launcher.h"

#include "python/native/Arguments.h"
#include "python/native/Status.h"

#include <bit>

namespace tile::python {
namespace {

using Outcome = Arguments::Outcome;

struct Launcher {
  PyObject base;
  PyObject *capsule;
  tile_kernel *kernel;
  Signature signature;
};

Launcher &launcherOf(PyObject *self) { return *reinterpret_cast<Launcher *>(self); }

int initialize(PyObject *self, PyObject *args, PyObject *) {
  Launcher &launcher = launcherOf(self);
  PyObject *capsule = nullptr;
  if (!PyArg_ParseTuple(args, "O", &capsule) || !PyCapsule_GetPointer(capsule, kernelCapsule))
    return -1;
  if (launcher.capsule) {
    PyErr_SetString(PyExc_TypeError, "a kernel cannot be initialised twice");
    return -1;
  }
  launcher.capsule = Py_NewRef(capsule);
  launcher.kernel = static_cast<tile_kernel *>(PyCapsule_GetPointer(capsule, kernelCapsule));

  Signature &signature = launcher.signature;
  tile_parameter parameter{sizeof parameter};
  for (size_t i = 0; i < tile_kernel_parameter_count(launcher.kernel) && i < maxArguments; ++i) {
    tile_kernel_parameter(launcher.kernel, i, &parameter);
    signature.names[i] = PyUnicode_InternFromString(parameter.name);
    if (!signature.names[i])
      return -1;
    ++signature.count;
    uint64_t bit = uint64_t{1} << i;
    signature.written |= parameter.flags & TILE_PARAMETER_WRITTEN ? bit : 0;
    signature.outputs |= parameter.flags & TILE_PARAMETER_READ ? 0 : bit;
    signature.requiredOutputs |= parameter.flags == TILE_PARAMETER_WRITTEN ? bit : 0;
  }
  return 0;
}

void destroy(PyObject *self) {
  Launcher &launcher = launcherOf(self);
  for (size_t i = 0; i < launcher.signature.count; ++i)
    Py_DECREF(launcher.signature.names[i]);
  Py_XDECREF(launcher.capsule);
  PyTypeObject *type = Py_TYPE(self);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(reinterpret_cast<PyObject *>(type));
}

bool launch(const Launcher &launcher, const Arguments &arguments) {
  return succeeds([&] {
    return tile_launch(launcher.kernel, arguments.args, launcher.signature.count, arguments.stream);
  });
}

/// None, the one `out` tensor, or a tuple of them.
PyObject *outputsOf(const Signature &signature, const Arguments &arguments) {
  auto output = [&](uint64_t bits) {
    PyObject *object = bits ? arguments.objects[std::countr_zero(bits)] : nullptr;
    return Py_NewRef(object ? object : Py_None);
  };
  if (std::popcount(signature.outputs) <= 1)
    return output(signature.outputs);
  PyObject *tuple = PyTuple_New(std::popcount(signature.outputs));
  int at = 0;
  for (uint64_t bits = signature.outputs; tuple && bits; bits &= bits - 1)
    PyTuple_SetItem(tuple, at++, output(bits));
  return tuple;
}

/// (type code, bits, six extents)
PyObject *describe(tile_dtype dtype, const int64_t *shape) {
  return Py_BuildValue("bb(llllll)", dtype.code, dtype.bits, shape[0], shape[1], shape[2], shape[3],
                       shape[4], shape[5]);
}

/// What cannot be inferred is left to the Python side, which knows what to blame.
Outcome allocateOutputs(PyObject *self, Arguments &arguments) {
  const Launcher &launcher = launcherOf(self);
  PyObject *model = arguments.model();
  for (uint64_t bits = arguments.missingOutputs; bits; bits &= bits - 1) {
    int index = std::countr_zero(bits);
    tile_dtype dtype{};
    int64_t shape[maxRank] = {};
    if (!model || tile_kernel_infer(launcher.kernel, arguments.args, launcher.signature.count,
                                    index, &dtype, shape) != TILE_OK)
      return Outcome::NeedsPython;
    PyObject *tensor =
        PyObject_CallMethod(self, "_allocate", "OiN", model, index, describe(dtype, shape));
    if (!tensor)
      return Outcome::Failed;
    if (Outcome outcome = arguments.adopt(index, tensor); outcome != Outcome::Ready)
      return outcome;
  }
  return Outcome::Ready;
}

PyObject *call(PyObject *self, PyObject *positional, PyObject *keywords) {
  const Launcher &launcher = launcherOf(self);
  Arguments arguments(launcher.signature, false);
  Outcome outcome = arguments.read(positional, keywords);
  if (outcome == Outcome::Ready && arguments.missingOutputs)
    outcome = allocateOutputs(self, arguments);
  if (outcome == Outcome::NeedsPython)
    return PyObject_CallMethod(self, "_call_any", "OO", positional, keywords ? keywords : Py_None);
  if (outcome == Outcome::Failed || !launch(launcher, arguments))
    return nullptr;
  return outputsOf(launcher.signature, arguments);
}

bool readNormalized(PyObject *args, Arguments &arguments, unsigned long long &number) {
  PyObject *values = nullptr;
  if (!PyArg_ParseTuple(args, "O!K", &PyTuple_Type, &values, &number))
    return false;
  Outcome outcome = arguments.read(values, nullptr);
  if (outcome == Outcome::NeedsPython)
    PyErr_SetString(PyExc_TypeError, "the arguments are not normalized");
  return outcome == Outcome::Ready;
}

/// Reads (normalized values, stream).
bool readNormalized(PyObject *args, Arguments &arguments) {
  unsigned long long stream = 0;
  bool ok = readNormalized(args, arguments, stream);
  arguments.stream = reinterpret_cast<void *>(stream);
  return ok;
}

PyObject *launchNormalized(PyObject *self, PyObject *args) {
  const Launcher &launcher = launcherOf(self);
  Arguments arguments(launcher.signature, true);
  return readNormalized(args, arguments) && launch(launcher, arguments) ? Py_NewRef(Py_None)
                                                                        : nullptr;
}

PyObject *prepare(PyObject *self, PyObject *args) {
  const Launcher &launcher = launcherOf(self);
  Arguments arguments(launcher.signature, true);
  const char *config = nullptr;
  bool ok = readNormalized(args, arguments) && succeeds([&] {
              return tile_kernel_config(launcher.kernel, arguments.args, launcher.signature.count,
                                        arguments.stream, &config);
            });
  return ok ? PyUnicode_FromString(config) : nullptr;
}

/// From (normalized values, index of a parameter) to its description.
PyObject *infer(PyObject *self, PyObject *args) {
  const Launcher &launcher = launcherOf(self);
  Arguments arguments(launcher.signature, true);
  tile_dtype dtype{};
  int64_t shape[maxRank] = {};
  unsigned long long index = 0;
  bool ok = readNormalized(args, arguments, index) && succeeds([&] {
              return tile_kernel_infer(launcher.kernel, arguments.args, launcher.signature.count,
                                       index, &dtype, shape);
            });
  return ok ? describe(dtype, shape) : nullptr;
}

} // namespace

PyObject *createLauncherType() {
  static PyMethodDef methods[] = {{"_launch", launchNormalized, METH_VARARGS},
                                  {"_prepare", prepare, METH_VARARGS},
                                  {"_infer", infer, METH_VARARGS},
                                  {}};
  static PyType_Slot slots[] = {{Py_tp_init, reinterpret_cast<void *>(initialize)},
                                {Py_tp_dealloc, reinterpret_cast<void *>(destroy)},
                                {Py_tp_call, reinterpret_cast<void *>(call)},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec{"tilec._native.Launcher", sizeof(Launcher), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  return PyType_FromSpec(&spec);
}

} // namespace tile::python
