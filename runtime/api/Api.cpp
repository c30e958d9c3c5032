// The functions of tile.h. No exception passes them.
#include "runtime/api/Arguments.h"
#include "runtime/api/Handles.h"
#include "runtime/binding/Binding.h"
#include "runtime/module/SourceLoader.h"

#include <algorithm>

using namespace tile;
using namespace tile::rt;

namespace {

thread_local std::string lastError;

tile_status report(tile_status status, const char *message) noexcept {
  try {
    lastError = message;
  } catch (const std::bad_alloc &) {
    lastError.clear();
  }
  return status;
}

template <typename Body>
tile_status guarded(Body body) {
  try {
    body();
    return TILE_OK;
  } catch (const Error &error) {
    return report(error.status, error.what());
  } catch (const std::bad_alloc &) {
    return report(TILE_ERROR_MEMORY, "out of memory");
  } catch (const std::exception &exception) {
    return report(TILE_ERROR_INTERNAL, exception.what());
  }
}

template <typename T>
T &need(T *pointer, const char *name) {
  if (!pointer)
    fail(TILE_ERROR_ARGUMENT, "'", name, "' is NULL");
  return *pointer;
}

/// Clears a handle that a call is to give, so that it can be destroyed whatever the status.
template <typename T>
T *&output(T **pointer, const char *name) {
  return need(pointer, name) = nullptr;
}

const std::string &launch(tile_kernel *handle, const tile_arg *args, size_t count, void *stream,
                          bool runs) {
  Kernel &kernel = need(handle, "kernel").kernel;
  Frame frame;
  tile_device device = readArguments(kernel.interface, args, count, frame);
  Site site{.runs = runs};
  std::optional<CurrentGpu> current;
  if (device.type == TILE_DEVICE_CUDA) {
    site.stream = static_cast<CUstream>(stream);
    site.gpu = &*current.emplace(device.id, site.stream);
  }
  const std::string &config = kernel.launch(frame, site);
  if (runs)
    kernel.context.count(Counter::Launches);
  return config;
}

const Interface::Port &portAt(const tile_kernel *kernel, size_t index) {
  const Interface &interface = need(kernel, "kernel").kernel.interface;
  if (index >= interface.ports.size())
    interface.refuse("there is no parameter number ", index);
  return interface.ports[index];
}

} // namespace

uint32_t tile_version() { return TILE_VERSION; }

const char *tile_status_name(tile_status status) {
  constexpr const char *names[] = {"TILE_OK",
                                   "TILE_ERROR_ARGUMENT",
                                   "TILE_ERROR_SOURCE",
                                   "TILE_ERROR_NOT_FOUND",
                                   "TILE_ERROR_DOES_NOT_FIT",
                                   "TILE_ERROR_DRIVER",
                                   "TILE_ERROR_DEVICE",
                                   "TILE_ERROR_COMPILER",
                                   "TILE_ERROR_NOT_CACHED",
                                   "TILE_ERROR_RUN",
                                   "TILE_ERROR_MEMORY",
                                   "TILE_ERROR_FORMAT",
                                   "TILE_ERROR_INTERNAL"};
  return status >= 0 && status < std::ssize(names) ? names[status] : "an unknown status";
}

const char *tile_last_error() { return lastError.c_str(); }

tile_status tile_context_create(const tile_context_options *options, tile_context **context) {
  return guarded([&] {
    tile_context *&result = output(context, "context");
    Settings settings = resolveSettings(readVersioned(options, "tile_context_options"));
    result = new tile_context{std::make_shared<Context>(std::move(settings))};
  });
}

void tile_context_destroy(tile_context *context) { delete context; }

const char *tile_counter_name(size_t index) {
  return index < counterNames.size() ? counterNames[index] : nullptr;
}

tile_status tile_context_counter(const tile_context *context, const char *name, uint64_t *value) {
  return guarded([&] {
    need(value, "value") = need(context, "context").context->counter(&need(name, "name"));
  });
}

tile_status tile_module_load(tile_context *context, const char *path, tile_module **module) {
  return guarded([&] {
    tile_module *&result = output(module, "module");
    const auto &owner = need(context, "context").context;
    result = new tile_module{std::make_shared<Program>(owner, readSource(&need(path, "path")))};
  });
}

tile_status tile_module_from_source(tile_context *context, const char *text, size_t size,
                                    const char *path, tile_module **module) {
  return guarded([&] {
    tile_module *&result = output(module, "module");
    if (size > maxBundleBytes)
      fail(TILE_ERROR_ARGUMENT, "the text may have up to ", byteSize(maxBundleBytes));
    SourceFile root{path ? path : "<source>", {size ? &need(text, "text") : "", size}};
    result = new tile_module{
        std::make_shared<Program>(need(context, "context").context, std::move(root))};
  });
}

void tile_module_destroy(tile_module *module) { delete module; }

const char *tile_module_kernel_name(const tile_module *module, size_t index) {
  if (!module || index >= module->program->module.listed.size())
    return nullptr;
  return module->program->module.listed[index]->name.c_str();
}

tile_status tile_module_kernel(tile_module *module, const char *name, tile_kernel **kernel) {
  return guarded([&] {
    tile_kernel *&result = output(kernel, "kernel");
    const std::shared_ptr<Program> &program = need(module, "module").program;
    const Entry &entry = program->module.listedEntry(name ? name : "");
    result = new tile_kernel{program, program->kernel(entry, {})};
  });
}

tile_status tile_kernel_with(const tile_kernel *base, const tile_kernel_options *options,
                             tile_kernel **kernel) {
  return guarded([&] {
    tile_kernel *&result = output(kernel, "kernel");
    KernelOptions merged = need(base, "base").kernel.options;
    tile_kernel_options given = readVersioned(options, "tile_kernel_options");
    for (size_t i = 0; i < given.pin_count; ++i)
      addPin(merged.pins, &need((&need(given.pins, "pins"))[i], "pins[i]"));
    if (checkedPolicy(given.policy) != TILE_POLICY_DEFAULT)
      merged.policy = given.policy;
    if (given.check != 0)
      merged.check = given.check > 0;
    result =
        new tile_kernel{base->program, base->program->kernel(base->kernel.interface.entry, merged)};
  });
}

void tile_kernel_destroy(tile_kernel *kernel) { delete kernel; }

const char *tile_kernel_name(const tile_kernel *kernel) {
  return kernel ? kernel->kernel.interface.entry.name.c_str() : nullptr;
}

size_t tile_kernel_parameter_count(const tile_kernel *kernel) {
  return kernel ? kernel->kernel.interface.ports.size() : 0;
}

tile_status tile_kernel_parameter(const tile_kernel *kernel, size_t index,
                                  tile_parameter *parameter) {
  return guarded([&] {
    const Interface::Port &port = portAt(kernel, index);
    const Parameter &declared = port.declared;
    if (need(parameter, "parameter").struct_size < sizeof(tile_parameter))
      fail(TILE_ERROR_ARGUMENT, "set the parameter's struct_size to sizeof(tile_parameter)");
    tile_parameter result{parameter->struct_size, declared.name.c_str(), port.typeText.c_str()};
    result.kind = TILE_PARAMETER_TENSOR + static_cast<int>(declared.kind);
    result.flags = (declared.access != Access::Out ? TILE_PARAMETER_READ : 0) |
                   (port.isWritten() ? TILE_PARAMETER_WRITTEN : 0) |
                   (declared.optional ? TILE_PARAMETER_OPTIONAL : 0) |
                   (port.defaultValue || port.pinned ? TILE_PARAMETER_HAS_DEFAULT : 0);
    result.rank = port.shape.size();
    *parameter = result;
  });
}

tile_status tile_launch(tile_kernel *kernel, const tile_arg *args, size_t count, void *stream) {
  return guarded([&] { launch(kernel, args, count, stream, true); });
}

tile_status tile_prepare(tile_kernel *kernel, const tile_arg *args, size_t count, void *stream) {
  return guarded([&] { launch(kernel, args, count, stream, false); });
}

tile_status tile_kernel_config(tile_kernel *kernel, const tile_arg *args, size_t count,
                               void *stream, const char **config) {
  return guarded([&] {
    const char *&result = output(config, "config");
    result = launch(kernel, args, count, stream, false).c_str();
  });
}

tile_status tile_kernel_infer(const tile_kernel *kernel, const tile_arg *args, size_t count,
                              size_t index, tile_dtype *dtype, int64_t *shape) {
  return guarded([&] {
    const Interface::Port &port = portAt(kernel, index);
    const Interface &interface = kernel->kernel.interface;
    if (!port.isTensor())
      interface.refuse("'", port.declared.name, "' is not a tensor");
    Frame frame;
    tile_device device = readArguments(interface, args, count, frame);
    bindPartly(interface, frame,
               device.type == TILE_DEVICE_CUDA ? CurrentGpu(device.id, nullptr)->smCount
                                               : cpuSmCount);
    Tensor tensor = inferTensor(interface, frame, index);
    need(dtype, "dtype") = toPublic(tensor.type);
    if (tensor.rank > 0)
      std::ranges::copy(tensor.extents(), &need(shape, "shape"));
  });
}
