find_package(Threads REQUIRED)
find_path(TILE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(TILE_HIREDIS_INCLUDE_DIR hiredis/hiredis.h REQUIRED)

# The tools and the unit tests link this; everyone else sees libtile.so.
add_library(tile-runtime STATIC
  api/Api.cpp
  api/Arguments.cpp
  binding/Binding.cpp
  binding/Formula.cpp
  binding/Interface.cpp
  binding/Numbers.cpp
  binding/Tensor.cpp
  cache/Archive.cpp
  cache/Cache.cpp
  cache/DiskStore.cpp
  cache/Records.cpp
  cache/RedisConnection.cpp
  cache/RedisStore.cpp
  cache/Store.cpp
  compiler/Compiler.cpp
  compiler/LocalCompiler.cpp
  compiler/ServiceCompiler.cpp
  context/Context.cpp
  context/Settings.cpp
  cuda/Assembler.cpp
  cuda/Driver.cpp
  cuda/Externs.cpp
  cuda/Gpu.cpp
  cuda/Memory.cpp
  cuda/PtxText.cpp
  cuda/Target.cpp
  cuda/TensorMaps.cpp
  cuda/Toolkit.cpp
  launch/ChoiceTable.cpp
  launch/Chooser.cpp
  launch/CodeCache.cpp
  launch/HostBody.cpp
  launch/Kernel.cpp
  launch/LaunchKey.cpp
  launch/Launcher.cpp
  launch/Offline.cpp
  launch/Program.cpp
  launch/Scratch.cpp
  module/Module.cpp
  module/SourceLoader.cpp
  support/Concurrency.cpp
  support/Digest.cpp
  support/Files.cpp
  support/Installation.cpp
  support/Log.cpp
  support/Process.cpp
  support/Socket.cpp
  support/Text.cpp
  tuner/Comparison.cpp
  tuner/Copies.cpp
  tuner/Search.cpp
  tuner/Timer.cpp)
target_include_directories(tile-runtime PUBLIC include PRIVATE ${TILE_XXHASH_INCLUDE_DIR}
                                                               ${TILE_HIREDIS_INCLUDE_DIR})
target_link_libraries(tile-runtime PUBLIC tile-protocol tile-cuda-headers Threads::Threads
                                          ${CMAKE_DL_LIBS})
target_compile_options(tile-runtime PUBLIC "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(tile-runtime PRIVATE
  <algorithm> <array> <atomic> <bitset> <chrono> <condition_variable> <deque> <functional> <map>
  <memory> <mutex> <optional> <set> <span> <stdexcept> <string> <variant> <vector>)

add_library(tile SHARED include/tile/tile.h)
add_library(tile::tile ALIAS tile)
target_link_libraries(tile PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,tile-runtime>)
target_include_directories(tile INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:include>)
# Threads and fork handlers hold pointers into the library, so it is never unloaded.
target_link_options(tile PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(tile PROPERTIES LINKER_LANGUAGE CXX SOVERSION 0)

# A build tree is laid out as an installed one is, and also points at the toolkit that it used.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tilec)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/tilec/kernels SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
file(CREATE_LINK ${TILE_CUDA_INCLUDE_DIR}/.. ${PROJECT_BINARY_DIR}/cuda SYMBOLIC)
