// The base class of `tilec.Kernel`. Calling it is the warm launch, with no Python code on the way.
#pragma once

#include <Python.h>

namespace tile::python {

/// The name of a capsule that holds a `tile_kernel`.
constexpr const char *kernelCapsule = "tile_kernel";

PyObject *createLauncherType();

} // namespace tile::python
