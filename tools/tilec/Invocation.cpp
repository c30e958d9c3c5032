#include "tools/tilec/Invocation.h"

#include "runtime/binding/Binding.h"
#include "runtime/binding/Numbers.h"
#include "runtime/support/Files.h"
#include "tools/tilec/Npy.h"

#include <algorithm>

namespace tile::cli {
namespace {

constexpr std::string_view randomPrefix = "random:";

bool namesFile(std::string_view value) {
  return !value.starts_with(randomPrefix) && !trim(value).starts_with('[') && !parseNumber(value);
}

Array readArray(const std::string &path) {
  std::optional<std::string> file = readFile(path);
  if (!file)
    fail(TILE_ERROR_NOT_FOUND, "cannot read it: ", errnoText());
  return decodeNpy(*file);
}

/// An element of which a conversion would lose more than rounding does.
std::optional<Scalar> firstLost(const Array &array, DType type) {
  for (size_t i = 0; array.type() != type && i < array.size(); ++i)
    if (!fitNumber(array.at(i), type))
      return array.at(i);
  return std::nullopt;
}

/// Puts the argument before an error's message.
template <typename Read>
auto reading(const std::string &name, const std::string &value, Read read) {
  try {
    return read();
  } catch (const Error &error) {
    fail(error.status, name, '=', value.size() > 200 ? value.substr(0, 40) + "..." : value, ": ",
         error.what());
  }
}

} // namespace

Device::Device(const std::string &name) {
  std::optional<Scalar> ordinal = parseNumber(name.starts_with("cuda:") ? name.substr(5) : "0");
  ordinal = ordinal ? fitNumber(*ordinal, DType::I16) : std::nullopt;
  if (name == "cpu")
    return;
  if (!ordinal || !(name.empty() || name == "cuda" || name.starts_with("cuda:")))
    throw UsageError{cat("--device is '", name, "', but must be cpu, cuda or cuda:N")};
  try {
    gpu.emplace(ordinal->asInt(), nullptr);
  } catch (const Error &error) {
    if (!name.empty() || error.status != TILE_ERROR_DRIVER)
      throw;
  }
}

int Device::smCount() const { return gpu ? (*gpu)->smCount : cpuSmCount; }

Invocation::Invocation(Session &session, const Pins &pins, const std::vector<std::string> &inputs,
                       uint64_t seed, const Device &device)
    : kernel(&session.kernel(pins)), arrays(kernel->interface.ports.size()), device(device),
      seed(seed), scalars(arrays.size()) {
  std::map<int, std::string> values;
  for (const std::string &input : inputs) {
    auto [name, value] = splitAssignment(input);
    int port = portNamed(name);
    if (!values.emplace(port, value).second)
      kernel->interface.refuse("'", name, "' is given twice");
    if (!kernel->interface.ports[port].isTensor()) {
      scalars[port] = parseNumber(value);
      if (!scalars[port])
        kernel->interface.refuse("'", name, "' needs a number, true or false, not '", value, "'");
    } else if (namesFile(value)) {
      arrays[port] = reading(name, value, [&] { return readArray(value); });
    }
  }

  Pins allPins = pins;
  Pins inferred = typesFromFiles();
  allPins.insert(inferred.begin(), inferred.end());
  kernel = &session.kernel(allPins);
  const Interface &interface = kernel->interface;
  Frame types;
  interface.open(types);
  bindPartly(interface, types, device.smCount());
  for (const auto &[port, value] : values) {
    if (!interface.ports[port].isTensor())
      continue;
    DType type = interface.ports[port].type.in(types);
    const std::string &name = interface.ports[port].declared.name;
    if (std::optional<Scalar> lost = arrays[port] ? firstLost(*arrays[port], type) : std::nullopt) {
      std::string problem = cat(name, '=', value, ": ", type, " cannot hold ", lost->str());
      int variable = interface.ports[port].type.variable;
      if (variable >= 0 && inferred.contains(interface.entry.types[variable].name))
        interface.refuse(problem, ", but is the type of another file; choose one with -D");
      session.context().log.warn(problem, problem);
    }
    arrays[port] = reading(name, value, [&] {
      if (arrays[port])
        return arrays[port]->type() == type ? std::move(*arrays[port]) : arrays[port]->as(type);
      if (value.starts_with(randomPrefix))
        return Array::random(type, parseShape(value.substr(randomPrefix.size())), seed, port);
      return Array::parse(value, type);
    });
  }
}

Pins Invocation::typesFromFiles() const {
  const Interface &interface = kernel->interface;
  Pins types;
  for (size_t port = 0; port < arrays.size(); ++port) {
    int variable = interface.ports[port].type.variable;
    if (!arrays[port] || variable < 0 || interface.pinnedTypes[variable])
      continue;
    const TypeVariable &declared = interface.entry.types[variable];
    DType type = arrays[port]->type();
    bool isFirst = types.emplace(declared.name, nameOf(type)).second;
    if (isFirst && !declared.allowed.empty() && std::ranges::count(declared.allowed, type) == 0)
      interface.refuse(declared.name, " is ", type, " in '", interface.ports[port].declared.name,
                       "', but must be one of ", join(declared.allowed), ". -D ", declared.name,
                       '=', declared.allowed.front(), " converts the inputs.");
  }
  return types;
}

int Invocation::portNamed(const std::string &name) const {
  const Interface &interface = kernel->interface;
  if (std::optional<int> port = interface.scope.tensors.find(name))
    return *port;
  interface.refuse("there is no parameter '", name, "'; there are ",
                   join(interface.entry.parameters, ", ", std::mem_fn(&Parameter::name)));
}

Tensor Invocation::implied(int port) const {
  Frame partial = frame();
  bindPartly(kernel->interface, partial, device.smCount());
  return inferTensor(kernel->interface, partial, port);
}

void Invocation::supplyZeros(int port) {
  Tensor tensor = implied(port);
  arrays[port] = Array(tensor.type, tensor.extents());
}

void Invocation::supplyRandom(int port) {
  Tensor tensor = implied(port);
  tensor.address = 0;
  if (!tensor.makeContiguous())
    fail(TILE_ERROR_MEMORY, tensor.str(), " is larger than any memory");
  uint64_t size = tensor.range.size();
  DeviceBuffer buffer(size, nullptr);
  tensor.address = buffer.address();
  tensor.settle();
  onGpu[port] = {std::move(buffer), tensor};
  if (size == 0)
    return;

  // The values repeat with a prime period, so that no two nearby rows are equal.
  const int64_t period[] = {std::min<int64_t>(65521, size / byteWidth(tensor.type))};
  std::vector<char> first = Array::random(tensor.type, period, seed, port).bytes;
  TILE_CUDA_CALL(cuMemcpyHtoDAsync, tensor.address, first.data(), first.size(), nullptr);
  for (uint64_t done = first.size(); done < size; done *= 2)
    TILE_CUDA_CALL(cuMemcpyDtoDAsync, tensor.address + done, tensor.address,
                   std::min(done, size - done), nullptr);
}

void Invocation::upload() {
  for (size_t port = 0; port < arrays.size() && device.site().gpu; ++port) {
    if (!arrays[port] || arrays[port]->bytes.empty())
      continue;
    const std::vector<char> &bytes = arrays[port]->bytes;
    DeviceBuffer buffer(bytes.size(), nullptr);
    TILE_CUDA_CALL(cuMemcpyHtoDAsync, buffer.address(), bytes.data(), bytes.size(), nullptr);
    Tensor tensor = arrays[port]->placedAt(buffer.address());
    onGpu[port] = {std::move(buffer), tensor};
  }
}

Frame Invocation::frame() const {
  Frame result;
  kernel->interface.open(result);
  for (size_t port = 0; port < arrays.size(); ++port) {
    result.present[port] = arrays[port] || scalars[port] || onGpu.contains(port);
    if (scalars[port])
      result.values[port] = *scalars[port];
    else if (onGpu.contains(port))
      result.tensors[port] = onGpu.at(port).tensor;
    else if (arrays[port])
      result.tensors[port] =
          arrays[port]->placedAt(reinterpret_cast<uint64_t>(arrays[port]->bytes.data()));
  }
  return result;
}

void Invocation::download() {
  if (!device.site().gpu)
    return;
  // A kernel's fault shows at the next wait, and should not be blamed on a copy.
  if (CUresult result = driver().cuStreamSynchronize(nullptr); result != CUDA_SUCCESS)
    raiseDriverError(result, kernel->interface.entry.name.c_str());
  for (const auto &[port, copy] : onGpu)
    if (arrays[port] && kernel->interface.ports[port].isWritten())
      TILE_CUDA_CALL(cuMemcpyDtoHAsync, arrays[port]->bytes.data(), copy.tensor.address,
                     arrays[port]->bytes.size(), nullptr);
  TILE_CUDA_CALL(cuStreamSynchronize, nullptr);
}

} // namespace tile::cli
