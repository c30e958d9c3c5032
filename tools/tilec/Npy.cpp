#include "tools/tilec/Npy.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <charconv>

namespace tile::cli {

using namespace rt;

namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// In the order of `DType`; empty where NumPy has no such type.
constexpr std::string_view codes[dtypeCount] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4",
                                                "u8", "f2", "",   "f4", "f8", "",   "",   ""};

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  fail(TILE_ERROR_FORMAT, parts...);
}

/// The header is a Python dict with three keys, in any order.
class Header {
public:
  explicit Header(std::string_view text) : rest(text) {
    int seen = 0;
    expect('{');
    for (bool more = true; !take('}'); more = take(',')) {
      std::string_view key = more ? quoted() : "";
      expect(':');
      if (key == "descr") {
        readType();
        seen |= 1;
      } else if (key == "fortran_order") {
        isFortran = take("True");
        seen |= isFortran || take("False") ? 2 : 0;
      } else if (key == "shape") {
        readShape();
        seen |= 4;
      } else {
        malformed();
      }
    }
    if (seen != 7)
      malformed();
  }

  DType type = DType::F32;
  bool isBigEndian = false;
  bool isFortran = false;
  std::vector<int64_t> shape;

private:
  [[noreturn]] static void malformed() { refuse("its .npy header is malformed"); }

  template <typename Token>
  bool take(Token token) {
    rest = trim(rest);
    bool found = rest.starts_with(token);
    rest.remove_prefix(found ? cat(token).size() : 0);
    return found;
  }

  void expect(char mark) {
    if (!take(mark))
      malformed();
  }

  std::string_view quoted() {
    char quote = take('"') ? '"' : (expect('\''), '\'');
    std::string_view text = rest.substr(0, rest.find(quote));
    rest.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  void readType() {
    if (take('['))
      refuse("it holds records, not numbers");
    std::string_view descr = quoted();
    std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
    isBigEndian = descr.starts_with('>');
    const auto *found = std::ranges::find(codes, code == "?" ? "b1" : code);
    if (code.empty() || found == std::end(codes))
      refuse("its type is '", descr, "', which is no bool, integer or float of up to 64 bits",
             code.starts_with('V') ? "; save bf16 and fp8 as float32" : "");
    type = static_cast<DType>(found - codes);
  }

  void readShape() {
    shape.clear();
    expect('(');
    for (bool more = true; !take(')'); more = take(',')) {
      auto [end, error] = std::from_chars(rest.begin(), rest.end(), shape.emplace_back());
      if (!more || error != std::errc() || shape.back() < 0)
        malformed();
      rest = {end, rest.end()};
      take('L'); // Python 2 wrote it.
    }
  }

  std::string_view rest;
};

/// Where element number `index` of the C order stands in the Fortran order.
size_t fortranIndex(size_t index, std::span<const int64_t> shape) {
  size_t result = 0;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    result = result * shape[axis] + index % shape[axis];
  return result;
}

} // namespace

Array decodeNpy(std::string_view file) {
  if (!file.starts_with(magic) || file.size() < 12)
    refuse(file.starts_with("PK") ? "it is a .npz archive, not a .npy file" : "it is no .npy file");
  int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3)
    refuse("it has .npy version ", version, ", and versions 1 to 3 are known");
  size_t start = version == 1 ? 10 : 12;
  size_t length = Scalar::load(version == 1 ? DType::U16 : DType::U32, &file[8]).bits;
  if (length > file.size() - start)
    refuse("it ends inside its header");
  Header header(file.substr(start, length));
  std::string_view data = file.substr(start + length);

  size_t width = byteWidth(header.type);
  double needed = width;
  for (int64_t extent : header.shape)
    needed *= extent;
  if (needed > data.size())
    refuse("it is cut short: ", header.type, '[', join(header.shape), "] needs more than the ",
           data.size(), " bytes that follow its header");

  Array array(header.type, header.shape);
  for (size_t i = 0, count = array.size(); i < count; ++i) {
    char element[8];
    data.copy(element, width, (header.isFortran ? fortranIndex(i, header.shape) : i) * width);
    if (header.isBigEndian)
      std::reverse(element, element + width);
    array.set(i, Scalar::load(header.type, element));
  }
  return array;
}

std::string encodeNpy(const Array &array) {
  std::string_view code = codes[static_cast<int>(array.type())];
  if (code.empty())
    return encodeNpy(array.as(DType::F32));
  std::string header = cat("{'descr': '", byteWidth(array.type()) == 1 ? '|' : '<', code,
                           "', 'fortran_order': False, 'shape': (", join(array.shape()),
                           array.shape().size() == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64 bytes, after ten of prefix and a newline.
  header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');
  return cat(magic, '\1', '\0', static_cast<char>(header.size()),
             static_cast<char>(header.size() >> 8), header,
             std::string_view(array.bytes.data(), array.bytes.size()));
}

} // namespace tile::cli
