#include "dialect/Types.h"
#include "dialect/Ops.h"

using namespace mlir;

namespace tile {
namespace {

/// APFloat keeps a tf32 in 19 bits, and memory keeps it at the top of 32.
int lowZeros(DType dtype) { return dtype == DType::TF32 ? 13 : 0; }

std::optional<DType> findDType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    if (integer.isSignlessInteger(1))
      return DType::Bool;
    if (integer.isSigned() || width < 8 || width > 64 || !llvm::isPowerOf2_32(width))
      return std::nullopt;
    DType narrowest = integer.isUnsigned() ? DType::U8 : DType::I8;
    return static_cast<DType>(static_cast<int>(narrowest) + llvm::Log2_32(width / 8));
  }
  return llvm::TypeSwitch<Type, std::optional<DType>>(type)
      .Case([](Float32Type) { return DType::F32; })
      .Case([](Float16Type) { return DType::F16; })
      .Case([](BFloat16Type) { return DType::BF16; })
      .Case([](Float64Type) { return DType::F64; })
      .Case([](FloatTF32Type) { return DType::TF32; })
      .Case([](Float8E4M3FNType) { return DType::E4M3; })
      .Case([](Float8E5M2Type) { return DType::E5M2; })
      .Default(std::nullopt);
}

} // namespace

bool isElementType(Type type) { return findDType(type).has_value(); }

bool isTileType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() > 0 && isElementType(tensor.getElementType()) &&
         llvm::all_of(tensor.getShape(), [](int64_t extent) { return extent > 0; });
}

Type elementType(MLIRContext *context, DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return IntegerType::get(context, 1);
  case DType::F16:
    return Float16Type::get(context);
  case DType::BF16:
    return BFloat16Type::get(context);
  case DType::F32:
    return Float32Type::get(context);
  case DType::F64:
    return Float64Type::get(context);
  case DType::TF32:
    return FloatTF32Type::get(context);
  case DType::E4M3:
    return Float8E4M3FNType::get(context);
  case DType::E5M2:
    return Float8E5M2Type::get(context);
  default:
    return IntegerType::get(context, byteWidth(dtype) * 8,
                            isUnsigned(dtype) ? IntegerType::Unsigned : IntegerType::Signless);
  }
}

Type valueType(MLIRContext *context, ArrayRef<int64_t> shape, DType dtype) {
  Type element = elementType(context, dtype);
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

DType dtypeOf(Type type) {
  if (auto memory = dyn_cast<MemoryType>(type))
    return *findDType(memory.getElementType());
  if (auto shared = dyn_cast<SharedType>(type))
    return *findDType(shared.getElementType());
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return *findDType(tensor.getElementType());
  return *findDType(type);
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

const Layout &layoutOf(Type type) {
  static const Layout scalar;
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? cast<LayoutAttr>(tensor.getEncoding()).getLayout() : scalar;
}

Type withLayout(Type type, const Layout &layout) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.cloneWithEncoding(LayoutAttr::get(type.getContext(), layout)) : type;
}

int64_t elementCount(ArrayRef<int64_t> shape) { return llvm::product_of(shape); }

bool broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.empty() ||
         llvm::equal(from, to, [](int64_t a, int64_t b) { return a == b || a == 1; });
}

Shape broadcastShape(ValueRange values) {
  Shape shape;
  for (Value value : values) {
    shape.resize(std::max(shape.size(), shapeOf(value).size()), 1);
    for (auto [widest, extent] : llvm::zip(shape, shapeOf(value)))
      widest = std::max(widest, extent);
  }
  return shape;
}

std::optional<DType> accumulatorOf(DType operand) {
  if (isFloat(operand))
    return operand == DType::F64 ? DType::F64 : DType::F32;
  if (operand == DType::I8 || operand == DType::U8)
    return DType::I32;
  return std::nullopt;
}

TypedAttr toAttribute(MLIRContext *context, Scalar value) {
  Type type = elementType(context, value.type);
  auto real = dyn_cast<FloatType>(type);
  if (!real)
    return IntegerAttr::get(type, APInt(64, value.bits).trunc(type.getIntOrFloatBitWidth()));
  const llvm::fltSemantics &semantics = real.getFloatSemantics();
  APInt bits(APFloat::getSizeInBits(semantics), value.bits >> lowZeros(value.type));
  return FloatAttr::get(type, APFloat(semantics, bits));
}

Scalar toScalar(TypedAttr attribute) {
  DType dtype = dtypeOf(attribute.getType());
  APInt bits = isFloat(dtype) ? cast<FloatAttr>(attribute).getValue().bitcastToAPInt()
                              : cast<IntegerAttr>(attribute).getValue();
  return Scalar::fromBits(dtype, bits.getZExtValue() << lowZeros(dtype));
}

} // namespace tile
