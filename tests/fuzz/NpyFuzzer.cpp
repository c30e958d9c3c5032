// The .npy reader either refuses its input, or gives an array that survives being saved and read.
#include "runtime/support/Error.h"
#include "tools/tilec/Npy.h"

#include <algorithm>

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace tile::cli;
  std::optional<Array> array;
  try {
    array = decodeNpy({data, size});
  } catch (const tile::rt::Error &) {
    return 0;
  }
  Array again = decodeNpy(encodeNpy(*array));
  if (again.bytes != array->bytes || !std::ranges::equal(again.shape(), array->shape()))
    std::abort();
  return 0;
}
