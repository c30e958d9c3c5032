#include "tools/tilec/Array.h"

#include "runtime/binding/Numbers.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <random>
#include <unistd.h>

namespace tile::cli {

using namespace rt;

namespace {

class LiteralParser {
public:
  LiteralParser(std::string_view text, DType type) : rest(text), type(type) {
    parseItem(0);
    if (!trim(rest).empty())
      fail(TILE_ERROR_ARGUMENT, "'", trim(rest), "' follows the end");
  }

  std::vector<int64_t> shape;
  std::vector<Scalar> values;

private:
  bool take(char mark) {
    rest = trim(rest);
    bool found = rest.starts_with(mark);
    rest.remove_prefix(found);
    return found;
  }

  void parseNumberAt(size_t depth) {
    std::string_view word = rest.substr(0, rest.find_first_of(",[] \t\r\n"));
    rest.remove_prefix(word.size());
    std::optional<Scalar> number = parseNumber(word);
    if (!number)
      fail(TILE_ERROR_ARGUMENT,
           word.empty() ? "a number is missing" : cat("'", word, "' is no number"));
    if (depth != shape.size())
      fail(TILE_ERROR_ARGUMENT, "numbers and lists stand side by side");
    std::optional<Scalar> value = fitNumber(*number, type);
    if (!value)
      fail(TILE_ERROR_ARGUMENT, type, " cannot hold ", word);
    values.push_back(*value);
  }

  void parseItem(size_t depth) {
    if (!take('[')) {
      parseNumberAt(depth);
      return;
    }
    if (depth == maxTensorRank)
      fail(TILE_ERROR_ARGUMENT, "a tensor may have up to ", maxTensorRank, " axes");
    if (depth == shape.size() && !values.empty())
      fail(TILE_ERROR_ARGUMENT, "numbers and lists stand side by side");
    if (depth == shape.size())
      shape.push_back(-1);
    int64_t count = 0;
    for (bool more = true; !take(']'); more = take(',')) {
      if (!more)
        fail(TILE_ERROR_ARGUMENT, "a ',' or ']' is missing");
      parseItem(depth + 1);
      ++count;
    }
    if (shape[depth] >= 0 && shape[depth] != count)
      fail(TILE_ERROR_ARGUMENT, "one row has ", shape[depth], " elements, and another ", count);
    shape[depth] = count;
  }

  std::string_view rest;
  DType type;
};

} // namespace

Array::Array(DType type, std::span<const int64_t> shape)
    : layout{0, type, static_cast<int>(shape.size())} {
  if (shape.size() > maxTensorRank)
    fail(TILE_ERROR_ARGUMENT, "it has ", shape.size(), " axes, and a tensor may have up to ",
         maxTensorRank);
  std::ranges::copy(shape, layout.shape);
  uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (!layout.makeContiguous() || layout.range.size() > memory)
    fail(TILE_ERROR_MEMORY, layout.str(), " is larger than this machine's memory");
  bytes.resize(layout.range.size());
}

Array Array::parse(std::string_view text, DType type) {
  LiteralParser parsed(text, type);
  Array array(type, parsed.shape);
  for (size_t i = 0; i < array.size(); ++i)
    array.set(i, parsed.values.at(i));
  return array;
}

Array Array::random(DType type, std::span<const int64_t> shape, uint64_t seed, uint32_t sequence) {
  std::seed_seq seeds{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), sequence};
  std::mt19937_64 generator(seeds);
  std::normal_distribution<double> normal;
  Array array(type, shape);
  for (size_t i = 0, count = array.size(); i < count; ++i)
    array.set(i, Scalar::fromDouble(DType::F64, normal(generator)));
  return array;
}

void Array::set(size_t index, Scalar value) {
  convert(value, type()).store(&bytes[index * byteWidth(type())]);
}

Array Array::as(DType to) const {
  Array result(to, shape());
  for (size_t i = 0, count = size(); i < count; ++i)
    result.set(i, at(i));
  return result;
}

Tensor Array::placedAt(uint64_t address) const {
  Tensor tensor = layout;
  tensor.address = address;
  tensor.settle();
  return tensor;
}

void Array::print(std::string &text, int axis, size_t first, size_t indent) const {
  constexpr size_t mostShownWhole = 4096;
  constexpr int64_t edge = 3;
  if (axis == layout.rank) {
    text += at(first).str();
    return;
  }
  std::string gap = axis + 1 == layout.rank ? ", " : ",\n" + std::string(indent + axis + 1, ' ');
  int64_t extent = layout.shape[axis];
  text += '[';
  for (int64_t i = 0; i < extent && size() > 0; ++i) {
    if (i > 0)
      text += gap;
    if (size() > mostShownWhole && i == edge && extent > 2 * edge) {
      text += "..." + gap;
      i = extent - edge;
    }
    print(text, axis + 1, first + i * layout.strides[axis], indent);
  }
  text += ']';
}

std::string Array::str(size_t indent) const {
  std::string text;
  print(text, 0, 0, indent);
  return text;
}

std::vector<int64_t> parseShape(std::string_view text) {
  std::vector<int64_t> shape;
  for (const std::string &word : split(text, 'x')) {
    std::optional<Scalar> extent = parseNumber(word);
    if (!extent || extent->type != DType::I64 || extent->asInt() < 0)
      break;
    shape.push_back(extent->asInt());
  }
  if (!text.empty() && std::ssize(shape) != std::ranges::count(text, 'x') + 1)
    fail(TILE_ERROR_ARGUMENT, "'", text, "' is not a shape such as 64x128");
  return shape;
}

} // namespace tile::cli
