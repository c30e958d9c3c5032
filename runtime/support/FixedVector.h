// A vector on the stack, for the launch path, which must neither allocate nor clear unused room.
#pragma once

#include "runtime/support/Error.h"

#include <cstring>
#include <span>

namespace tile::rt {

template <typename T, size_t Capacity>
class FixedVector {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  FixedVector() {} // NOLINT(modernize-use-equals-default): the union must stay untouched
  FixedVector(const FixedVector &other) : count(other.count) {
    std::memcpy(items, other.items, count * sizeof(T));
  }
  FixedVector &operator=(const FixedVector &) = delete;

  /// New elements are left for the caller to write.
  void resize(size_t size) {
    if (size > Capacity)
      fail(TILE_ERROR_INTERNAL, "a launch needs more than ", Capacity, " entries in one table");
    count = size;
  }
  T &grow() {
    resize(count + 1);
    return items[count - 1];
  }
  void push(const T &item) { grow() = item; }

  T &operator[](size_t index) { return items[index]; }
  const T &operator[](size_t index) const { return items[index]; }
  T *begin() { return items; }
  T *end() { return items + count; }
  const T *begin() const { return items; }
  const T *end() const { return items + count; }
  size_t size() const { return count; }

private:
  size_t count = 0;
  union {
    T items[Capacity];
  };
};

} // namespace tile::rt
