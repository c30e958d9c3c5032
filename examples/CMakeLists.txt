set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

add_executable(embed-terse terse.c)
target_link_libraries(embed-terse PRIVATE tile::tile)
target_compile_options(embed-terse PRIVATE -pedantic-errors)

# This one calls the driver itself, so it needs a libcuda to link against.
find_library(TILE_CUDA_LIBRARY cuda HINTS ${TILE_CUDA_ROOTS} PATH_SUFFIXES lib64/stubs lib/stubs)
if(TILE_CUDA_LIBRARY)
  get_filename_component(folder ${TILE_CUDA_LIBRARY} DIRECTORY)
  add_executable(embed-explained explained.c)
  # Named by -l, so that CMake does not put a folder of stubs on the run-time path.
  target_link_libraries(embed-explained PRIVATE tile::tile tile-cuda-headers -L${folder} -lcuda)
endif()
