// The parts of the DLPack 1.3 ABI that are read here. Debian's header is older than all but
// `DlTensor`.
#pragma once

#include "tile/tile.h"

namespace tile::python {

struct DlTensor {
  void *data;
  tile_device device;
  int32_t rank;
  tile_dtype dtype;
  int64_t *shape;
  int64_t *strides;
  uint64_t byteOffset;
};

struct DlVersion {
  uint32_t major;
  uint32_t minor;
};

/// What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with a `DlTensor`.
struct DlVersionedTensor {
  static constexpr uint64_t readOnly = 1;

  DlVersion version;
  void *manager;
  void *deleter;
  uint64_t flags;
  DlTensor tensor;
};

/// What a type's `__dlpack_c_exchange_api__` holds. The calls give 0, or set a Python error.
struct DlExchangeApi {
  DlVersion version;
  const DlExchangeApi *previous;
  void *allocateManaged;
  void *managedFromObject;
  void *managedToObject;
  /// May be null. The tensor is lent until Python code runs again.
  int (*borrowTensor)(void *object, DlTensor *tensor);
  int (*currentStream)(int32_t deviceType, int32_t deviceId, void **stream);
};

} // namespace tile::python
