# Finds the two things that the build takes from CUDA: the driver's headers and libdevice. They come
# from an installed toolkit, or from the wheels that scripts/setup.sh unpacks where none will do.
# pip brings those wheels itself, in a folder on CMAKE_PREFIX_PATH.
set(TILE_CUDA_ROOTS ${PROJECT_SOURCE_DIR}/.cache/cuda/nvidia/cu13 $ENV{CUDA_HOME} $ENV{CUDA_PATH}
                    /usr/local/cuda)
find_path(TILE_CUDA_INCLUDE_DIR cuda.h HINTS ${TILE_CUDA_ROOTS} REQUIRED
          PATH_SUFFIXES include nvidia/cu13/include)
find_file(TILE_LIBDEVICE libdevice.10.bc HINTS ${TILE_CUDA_ROOTS} REQUIRED
          PATH_SUFFIXES nvvm/libdevice nvidia/cu13/nvvm/libdevice)

add_library(tile-cuda-headers INTERFACE)
target_include_directories(tile-cuda-headers SYSTEM INTERFACE ${TILE_CUDA_INCLUDE_DIR})
