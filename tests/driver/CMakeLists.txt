find_package(Threads REQUIRED)

add_library(tile-fake-cuda SHARED
  Allocations.cpp
  Contexts.cpp
  Copies.cpp
  Devices.cpp
  Driver.cpp
  Errors.cpp
  Graphs.cpp
  Launches.cpp
  Modules.cpp
  Settings.cpp
  Streams.cpp
  TensorMaps.cpp)
target_link_libraries(tile-fake-cuda PUBLIC tile-cuda-headers
                                     PRIVATE tile-simulator Threads::Threads)
# Calls between cu* functions must stay inside, even where the real driver is loaded too. Like the
# real one, the library keeps its state when its last user closes it.
target_link_options(tile-fake-cuda PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
