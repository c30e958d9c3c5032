cmake_minimum_required(VERSION 3.25)
project(tilec VERSION 0.1.0 LANGUAGES C CXX)

option(TILE_BUILD_COMPILER "Build libtile-compiler, which needs LLVM and MLIR" ON)
option(TILE_BUILD_PYTHON "Build the Python package" ON)
option(TILE_BUILD_TESTS "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
# The runtime finds its other files relative to lib/.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
include(BuildSettings)
include(CudaFiles)

find_package(nlohmann_json 3.11 REQUIRED)

add_subdirectory(protocol)
add_subdirectory(runtime)
add_subdirectory(tools/tilec)
if(TILE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(TILE_BUILD_COMPILER)
  include(Llvm)
  add_subdirectory(dialect)
  add_subdirectory(compiler)
  add_subdirectory(compiler/lsp)
  add_subdirectory(tools/tile-opt)
endif()

add_subdirectory(examples)
include(Install)

if(TILE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
