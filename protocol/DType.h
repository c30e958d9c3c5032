// The element types of the language.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tile {

enum class DType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  TF32,
  E4M3,
  E5M2,
};
constexpr int dtypeCount = static_cast<int>(DType::E5M2) + 1;

/// The name as written in source: "bf16".
std::string_view nameOf(DType type);
std::optional<DType> parseDType(std::string_view name);

/// Bytes of one element in memory. A bool takes one, and a tf32 four.
int byteWidth(DType type);

constexpr bool isSigned(DType type) { return type >= DType::I8 && type <= DType::I64; }
constexpr bool isUnsigned(DType type) { return type >= DType::U8 && type <= DType::U64; }
constexpr bool isInteger(DType type) { return isSigned(type) || isUnsigned(type); }
constexpr bool isFloat(DType type) { return type >= DType::F16; }
constexpr bool isHalf(DType type) { return type == DType::F16 || type == DType::BF16; }
constexpr bool isFp8(DType type) { return type == DType::E4M3 || type == DType::E5M2; }

/// tf32 and the fp8 types do everything but arithmetic.
constexpr bool isStorageOnly(DType type) { return type >= DType::TF32; }

} // namespace tile
