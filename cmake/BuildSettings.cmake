# Language level, warnings, output folders and link options that every target shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")

# Contraction would make the interpreter's results depend on the host's instruction set.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -Wno-sign-compare -ffp-contract=off -ffunction-sections -fdata-sections)
add_link_options(-fuse-ld=lld LINKER:--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

set(TILE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=")
if(TILE_SANITIZERS)
  add_compile_options(-fsanitize=${TILE_SANITIZERS} -fno-sanitize-recover=all -O1 -gline-tables-only)
  add_link_options(-fsanitize=${TILE_SANITIZERS})
endif()
