// tilec._native: the calls of tile.h, with each handle in a capsule. _native.pyi gives their types.
#include "python/native/Launcher.h"
#include "python/native/Status.h"

#include <vector>

namespace tile::python {
namespace {

template <typename Handle>
struct Traits;
template <>
struct Traits<tile_context> {
  static constexpr const char *name = "tile_context";
  static constexpr auto destroy = tile_context_destroy;
};
template <>
struct Traits<tile_module> {
  static constexpr const char *name = "tile_module";
  static constexpr auto destroy = tile_module_destroy;
};
template <>
struct Traits<tile_kernel> {
  static constexpr const char *name = kernelCapsule;
  static constexpr auto destroy = tile_kernel_destroy;
};

/// For the format "O&".
template <typename Handle>
int unwrap(PyObject *capsule, Handle **handle) {
  *handle = static_cast<Handle *>(PyCapsule_GetPointer(capsule, Traits<Handle>::name));
  return *handle != nullptr;
}

template <typename Handle, typename Create>
PyObject *wrap(Create create) {
  Handle *handle = nullptr;
  if (!succeeds([&] { return create(&handle); }))
    return nullptr;
  return PyCapsule_New(handle, Traits<Handle>::name, [](PyObject *capsule) {
    if (Handle *held = nullptr; unwrap(capsule, &held))
      Traits<Handle>::destroy(held);
  });
}

/// A list of what `item` gives for 0, 1 and so on, up to the first index that `exists` denies.
template <typename Exists, typename Item>
PyObject *listOf(Exists exists, Item item) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && exists(i); ++i) {
    PyObject *element = item(i);
    if (!element || PyList_Append(list, element) != 0)
      Py_CLEAR(list);
    Py_XDECREF(element);
  }
  return list;
}

void forwardLog(void *callback, tile_log_level level, const char *message) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *result = PyObject_CallFunction(static_cast<PyObject *>(callback), "iy", level, message);
  if (!result)
    PyErr_WriteUnraisable(static_cast<PyObject *>(callback));
  Py_XDECREF(result);
  PyGILState_Release(state);
}

const char *bytesOrNull(PyObject *value) {
  return value == Py_None ? nullptr : PyBytes_AsString(value);
}

/// The caller keeps the log callback alive.
PyObject *createContext(PyObject *, PyObject *args) {
  tile_context_options options{sizeof options};
  PyObject *folder = nullptr;
  PyObject *readOnly = nullptr;
  PyObject *log = nullptr;
  PyObject *service = nullptr;
  if (!PyArg_ParseTuple(args, "OOkkIiOOz", &folder, &readOnly, &options.cache_bytes,
                        &options.tune_bytes, &options.tune_milliseconds, &options.policy, &log,
                        &service, &options.redis_url))
    return nullptr;
  options.cache_dir = bytesOrNull(folder);
  options.read_only_cache_dirs = bytesOrNull(readOnly);
  options.service_socket = bytesOrNull(service);
  options.log = log == Py_None ? nullptr : forwardLog;
  options.log_user = log;
  if (PyErr_Occurred())
    return nullptr;
  return wrap<tile_context>([&](auto result) { return tile_context_create(&options, result); });
}

PyObject *counters(PyObject *, PyObject *capsule) {
  tile_context *context = nullptr;
  if (!unwrap(capsule, &context))
    return nullptr;
  return listOf(tile_counter_name, [&](size_t i) {
    uint64_t value = 0;
    tile_context_counter(context, tile_counter_name(i), &value);
    return Py_BuildValue("sk", tile_counter_name(i), value);
  });
}

PyObject *loadModule(PyObject *, PyObject *args) {
  tile_context *context = nullptr;
  const char *path = nullptr;
  const char *text = nullptr;
  Py_ssize_t size = 0;
  if (!PyArg_ParseTuple(args, "O&y|y#", unwrap<tile_context>, &context, &path, &text, &size))
    return nullptr;
  return wrap<tile_module>([&](auto result) {
    return text ? tile_module_from_source(context, text, size, path, result)
                : tile_module_load(context, path, result);
  });
}

PyObject *kernelNames(PyObject *, PyObject *capsule) {
  tile_module *module = nullptr;
  if (!unwrap(capsule, &module))
    return nullptr;
  auto name = [&](size_t i) { return tile_module_kernel_name(module, i); };
  return listOf(name, [&](size_t i) { return PyUnicode_FromString(name(i)); });
}

PyObject *findKernel(PyObject *, PyObject *args) {
  tile_module *module = nullptr;
  const char *name = nullptr;
  if (!PyArg_ParseTuple(args, "O&s", unwrap<tile_module>, &module, &name))
    return nullptr;
  return wrap<tile_kernel>([&](auto result) { return tile_module_kernel(module, name, result); });
}

PyObject *deriveKernel(PyObject *, PyObject *args) {
  tile_kernel *base = nullptr;
  PyObject *texts = nullptr;
  tile_kernel_options options{sizeof options};
  if (!PyArg_ParseTuple(args, "O&O!ii", unwrap<tile_kernel>, &base, &PyTuple_Type, &texts,
                        &options.policy, &options.check))
    return nullptr;
  std::vector<const char *> pins(PyTuple_Size(texts));
  for (size_t i = 0; i < pins.size(); ++i)
    if (!PyArg_Parse(PyTuple_GetItem(texts, i), "s", &pins[i]))
      return nullptr;
  options.pins = pins.data();
  options.pin_count = pins.size();
  return wrap<tile_kernel>([&](auto result) { return tile_kernel_with(base, &options, result); });
}

PyObject *describeKernel(PyObject *, PyObject *capsule) {
  tile_kernel *kernel = nullptr;
  if (!unwrap(capsule, &kernel))
    return nullptr;
  auto exists = [&](size_t i) { return i < tile_kernel_parameter_count(kernel); };
  return Py_BuildValue("sN", tile_kernel_name(kernel), listOf(exists, [&](size_t i) {
                         tile_parameter parameter{sizeof parameter};
                         tile_kernel_parameter(kernel, i, &parameter);
                         return Py_BuildValue("ssiIi", parameter.name, parameter.type,
                                              parameter.kind, parameter.flags, parameter.rank);
                       }));
}

PyObject *version(PyObject *, PyObject *) { return PyLong_FromUnsignedLong(tile_version()); }

int populate(PyObject *module) {
  PyObject *type = createLauncherType();
  int result = PyModule_AddObjectRef(module, "Launcher", type);
  Py_XDECREF(type);
  return result;
}

} // namespace
} // namespace tile::python

PyMODINIT_FUNC PyInit__native() { // NOLINT(bugprone-reserved-identifier)
  using namespace tile::python;
  static PyMethodDef methods[] = {{"create_context", createContext, METH_VARARGS},
                                  {"counters", counters, METH_O},
                                  {"load_module", loadModule, METH_VARARGS},
                                  {"kernel_names", kernelNames, METH_O},
                                  {"find_kernel", findKernel, METH_VARARGS},
                                  {"derive_kernel", deriveKernel, METH_VARARGS},
                                  {"describe_kernel", describeKernel, METH_O},
                                  {"version", version, METH_NOARGS},
                                  {}};
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void *>(populate)}, {}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "tilec._native", nullptr, 0, methods, slots};
  return PyModuleDef_Init(&definition);
}
