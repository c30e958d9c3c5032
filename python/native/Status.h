// From a `tile_status` to the package's exceptions.
#pragma once

#include <Python.h>

#include "tile/tile.h"

namespace tile::python {

inline void raiseError(tile_status status, const char *message) {
  PyObject *errors = PyImport_ImportModule("tilec._errors");
  if (errors)
    Py_XDECREF(PyObject_CallMethod(errors, "raise_status", "iy", status, message));
  Py_XDECREF(errors);
}

/// Other threads run meanwhile, since the call may compile, and may log from threads of its own.
template <typename Call>
bool succeeds(Call call) {
  PyThreadState *state = PyEval_SaveThread();
  tile_status status = call();
  PyEval_RestoreThread(state);
  if (status != TILE_OK)
    raiseError(status, tile_last_error());
  return status == TILE_OK;
}

} // namespace tile::python
