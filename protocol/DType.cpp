#include "protocol/DType.h"

#include <array>

namespace tile {
namespace {

struct Row {
  std::string_view name;
  int bytes;
};

constexpr std::array<Row, dtypeCount> rows{{{"bool", 1},
                                            {"i8", 1},
                                            {"i16", 2},
                                            {"i32", 4},
                                            {"i64", 8},
                                            {"u8", 1},
                                            {"u16", 2},
                                            {"u32", 4},
                                            {"u64", 8},
                                            {"f16", 2},
                                            {"bf16", 2},
                                            {"f32", 4},
                                            {"f64", 8},
                                            {"tf32", 4},
                                            {"e4m3", 1},
                                            {"e5m2", 1}}};

} // namespace

std::string_view nameOf(DType type) { return rows[static_cast<int>(type)].name; }

std::optional<DType> parseDType(std::string_view name) {
  for (int i = 0; i < dtypeCount; ++i)
    if (rows[i].name == name)
      return static_cast<DType>(i);
  return std::nullopt;
}

int byteWidth(DType type) { return rows[static_cast<int>(type)].bytes; }

} // namespace tile
