# Finds LLVM and MLIR and arranges to link them statically, because a host such as PyTorch carries
# an LLVM of its own.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tilec needs LLVM and MLIR 22, but found ${LLVM_PACKAGE_VERSION}")
endif()

# Debian's static MLIR targets name the shared LLVM.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(TARGET ${target})
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if(libraries)
      list(TRANSFORM libraries REPLACE "^LLVM$" "LLVMSupport")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
    endif()
  endif()
endforeach()

add_library(tile-llvm INTERFACE)
target_include_directories(tile-llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                                                      ${PROJECT_BINARY_DIR}/generated)
# This code is glue over MLIR's templates: -O1 builds it much sooner and runs it as fast.
target_compile_options(tile-llvm INTERFACE -O1 "SHELL:-Xclang -fno-pch-timestamp")
target_link_options(tile-llvm INTERFACE LINKER:--icf=all LINKER:--exclude-libs,ALL)

# tile_tablegen(OUTPUT INPUT FLAGS...) writes generated/OUTPUT in the build folder.
function(tile_tablegen output input)
  set(path ${PROJECT_BINARY_DIR}/generated/${output})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} -I ${LLVM_INCLUDE_DIR}
            -I ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path} -d ${path}.d
            --write-if-changed
    DEPFILE ${path}.d
    VERBATIM)
  set(TILE_GENERATED ${TILE_GENERATED} ${path} PARENT_SCOPE)
endfunction()

# tile_mlir_library(NAME SOURCES...) is a static library that shares the dialect's precompiled
# header.
function(tile_mlir_library name)
  add_library(${name} STATIC ${ARGN})
  target_link_libraries(${name} PUBLIC tile-dialect)
  target_precompile_headers(${name} REUSE_FROM tile-dialect)
endfunction()
