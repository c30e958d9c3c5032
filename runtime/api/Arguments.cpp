#include "runtime/api/Arguments.h"

namespace tile::rt {
namespace {

struct Spelling {
  uint8_t code;
  uint8_t bits;
};

/// In the order of `DType`.
constexpr Spelling spellings[dtypeCount] = {
    {TILE_DTYPE_BOOL, 8},   {TILE_DTYPE_INT, 8},    {TILE_DTYPE_INT, 16},    {TILE_DTYPE_INT, 32},
    {TILE_DTYPE_INT, 64},   {TILE_DTYPE_UINT, 8},   {TILE_DTYPE_UINT, 16},   {TILE_DTYPE_UINT, 32},
    {TILE_DTYPE_UINT, 64},  {TILE_DTYPE_FLOAT, 16}, {TILE_DTYPE_BFLOAT, 16}, {TILE_DTYPE_FLOAT, 32},
    {TILE_DTYPE_FLOAT, 64}, {TILE_DTYPE_FLOAT, 32}, {TILE_DTYPE_E4M3, 8},    {TILE_DTYPE_E5M2, 8}};

constexpr int32_t dlpackPinned = 3;
constexpr int32_t dlpackManaged = 13;

std::string nameOf(tile_device device) {
  return device.type == TILE_DEVICE_CPU ? "the CPU" : cat("cuda:", device.id);
}

class Reader {
public:
  Reader(const Interface &interface, Frame &frame) : interface(interface), frame(frame) {}

  void read(const tile_arg &arg, size_t position) {
    int port = portOf(arg, position);
    if (seen[port])
      refuse(port, "is passed twice");
    seen[port] = true;
    if (arg.reserved != 0)
      refuse(port, "has ", arg.reserved, " in its reserved field, which must be 0");
    if (arg.kind == TILE_ARG_ABSENT)
      return;
    if (arg.kind < TILE_ARG_ABSENT || arg.kind > TILE_ARG_BOOL)
      refuse(port, "has the unknown kind ", arg.kind);
    if ((arg.kind == TILE_ARG_TENSOR) != interface.ports[port].isTensor())
      refuse(port, "is a ", arg.kind == TILE_ARG_TENSOR ? "tensor" : "scalar", ", but must be a ",
             arg.kind == TILE_ARG_TENSOR ? "scalar" : "tensor", ", ",
             interface.ports[port].typeText);
    frame.present[port] = true;
    if (arg.kind == TILE_ARG_TENSOR) {
      readTensor(arg, port);
      readDevice(arg.device, port);
    } else if (arg.kind == TILE_ARG_BOOL) {
      frame.values[port] = Scalar::fromBool(arg.scalar.i != 0);
    } else {
      constexpr DType types[] = {DType::I64, DType::U64, DType::F64};
      frame.values[port] = {types[arg.kind - TILE_ARG_INT], arg.scalar.u};
    }
  }

  tile_device device = {TILE_DEVICE_CPU, 0};

private:
  const std::string &name(int port) const { return interface.ports[port].declared.name; }

  template <typename... Parts>
  [[noreturn]] void refuse(int port, const Parts &...parts) const {
    interface.refuse("'", name(port), "' ", parts...);
  }

  std::string parameterList() const {
    return join(interface.entry.parameters, ", ", std::mem_fn(&Parameter::name));
  }

  int portOf(const tile_arg &arg, size_t position) {
    if (arg.name) {
      anyNamed = true;
      if (std::optional<int> port = interface.scope.tensors.find(arg.name))
        return *port;
      interface.refuse("there is no parameter '", arg.name, "'; there are ", parameterList());
    }
    if (anyNamed)
      interface.refuse("argument ", position + 1, " has no name, but follows one that has");
    if (position >= interface.ports.size())
      interface.refuse("too many arguments; the parameters are ", parameterList());
    return position;
  }

  void readTensor(const tile_arg &arg, int port) {
    std::optional<DType> type = fromPublic(arg.dtype);
    if (!type)
      refuse(port, "has an element type that is not supported (DLPack code ", arg.dtype.code, ", ",
             arg.dtype.bits, " bits, ", arg.dtype.lanes, " lanes)");
    if (arg.rank < 0 || arg.rank > maxTensorRank)
      refuse(port, "has rank ", arg.rank, ", but must be ", interface.ports[port].typeText);
    if (arg.rank > 0 && !arg.shape)
      refuse(port, "has a NULL shape");
    Tensor &tensor = frame.tensors[port];
    tensor.address = reinterpret_cast<uint64_t>(arg.data);
    tensor.type = *type;
    tensor.rank = arg.rank;
    for (int axis = 0; axis < arg.rank; ++axis) {
      tensor.shape[axis] = arg.shape[axis];
      tensor.strides[axis] = arg.strides ? arg.strides[axis] : 0;
      if (arg.shape[axis] < 0)
        refuse(port, "has the extent ", arg.shape[axis], " on axis ", axis);
    }
    if (!(arg.strides ? tensor.settle() : tensor.makeContiguous()))
      refuse(port, "is ", tensor.str(), ", which with its strides reaches outside all memory");
    if (!tensor.empty() && !arg.data)
      refuse(port, "has NULL data");
    if (!tensor.empty() && tensor.address & (byteWidth(*type) - 1))
      refuse(port, "is not aligned to the ", byteWidth(*type), " bytes of its elements");
  }

  void readDevice(tile_device given, int port) {
    if (given.type == TILE_DEVICE_CPU || given.type == dlpackPinned)
      given = {TILE_DEVICE_CPU, 0};
    else if (given.type == TILE_DEVICE_CUDA || given.type == dlpackManaged)
      given.type = TILE_DEVICE_CUDA;
    else
      refuse(port, "is on a device of DLPack type ", given.type, ", which is neither CPU nor CUDA");
    if (firstTensor < 0) {
      firstTensor = port;
      device = given;
    } else if (given.type != device.type || given.id != device.id) {
      refuse(port, "is on ", nameOf(given), ", but '", name(firstTensor), "' is on ",
             nameOf(device));
    }
  }

  const Interface &interface;
  Frame &frame;
  std::bitset<maxParameters> seen;
  bool anyNamed = false;
  int firstTensor = -1;
};

} // namespace

std::optional<DType> fromPublic(tile_dtype dtype) {
  for (int i = 0; i < dtypeCount && dtype.lanes == 1; ++i)
    if (spellings[i].code == dtype.code && spellings[i].bits == dtype.bits)
      return static_cast<DType>(i);
  return std::nullopt;
}

tile_dtype toPublic(DType type) {
  const Spelling &spelling = spellings[static_cast<int>(type)];
  return tile_make_dtype(spelling.code, spelling.bits);
}

tile_device readArguments(const Interface &interface, const tile_arg *args, size_t count,
                          Frame &frame) {
  if (count > 0 && !args)
    interface.refuse("the arguments are NULL");
  interface.open(frame);
  Reader reader(interface, frame);
  for (size_t i = 0; i < count; ++i) {
    const auto *arg = reinterpret_cast<const tile_arg *>(reinterpret_cast<const char *>(args) +
                                                         i * args->struct_size);
    if (arg->struct_size != args->struct_size || arg->struct_size < sizeof(tile_arg))
      interface.refuse("the struct_size of argument ", i + 1, " is ", arg->struct_size,
                       "; set it to sizeof(tile_arg)");
    if (arg->struct_size == sizeof(tile_arg))
      reader.read(*arg, i);
    else
      reader.read(readVersioned(arg, "tile_arg"), i);
  }
  return reader.device;
}

} // namespace tile::rt
