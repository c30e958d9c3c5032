find_package(GTest REQUIRED)
add_subdirectory(simulator)
add_subdirectory(driver)
add_subdirectory(unit/simulator)
add_subdirectory(unit/driver)
add_subdirectory(unit/runtime)
if(TILE_BUILD_COMPILER)
  add_subdirectory(unit/frontend)
  add_subdirectory(unit/layout)
  add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR}/lit
                            -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR})
endif()

option(TILE_FUZZ "Build the libFuzzer targets" OFF)
if(TILE_FUZZ)
  add_subdirectory(fuzz)
elseif(TILE_BUILD_COMPILER)
  # So that they are still compiled and linted.
  add_library(tile-fuzzer-objects OBJECT fuzz/FrontendFuzzer.cpp fuzz/NpyFuzzer.cpp)
  target_link_libraries(tile-fuzzer-objects PRIVATE tile-frontend tile-runtime)
endif()

# The Python suites need numpy, ml_dtypes and pytest, which scripts/setup.sh puts in .cache/venv.
find_program(TILE_TEST_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/.cache/venv/bin REQUIRED)
function(tile_pytest name)
  add_test(NAME ${name} COMMAND ${TILE_TEST_PYTHON} -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TILE_PREFIX=${PROJECT_BINARY_DIR}
                                          TIMEOUT 1800)
endfunction()
foreach(device cpu sim90 sim80 cuda)
  tile_pytest(kernels-${device} tests/kernels --device=${device})
endforeach()
set_tests_properties(kernels-cuda PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
# sm_89 and later add fp8 conversions and products to what sm_80 has.
tile_pytest(kernels-sim89 tests/kernels/test_mma.py tests/kernels/test_types.py --device=sim89
            -k "types or bytes or fp8")
find_program(TILE_PTXAS ptxas HINTS ${TILE_CUDA_ROOTS} PATH_SUFFIXES bin REQUIRED)
configure_file(kernels/checking_assembler.sh.in checking_assembler.sh @ONLY)
set_property(TEST kernels-sim90 kernels-sim80 kernels-sim89 APPEND PROPERTY ENVIRONMENT
             TILE_TEST_ASSEMBLER=${CMAKE_CURRENT_BINARY_DIR}/checking_assembler.sh)
add_library(tile-faulty-compiler MODULE cli/FaultyCompiler.c)
target_compile_definitions(tile-faulty-compiler PRIVATE
  REAL_COMPILER="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtile-compiler.so")
tile_pytest(assembly tests/assembly)
set_property(TEST assembly APPEND PROPERTY ENVIRONMENT TILE_TEST_PTXAS=${TILE_PTXAS})
tile_pytest(cli tests/cli)
tile_pytest(editors tests/editors)
tile_pytest(python tests/python)
tile_pytest(language-doc tests/test_language_doc.py)
tile_pytest(sanitize-kernels tests/test_sanitize_kernels.py)

add_executable(embed-explained-fake ${PROJECT_SOURCE_DIR}/examples/explained.c)
target_link_libraries(embed-explained-fake PRIVATE tile::tile tile-fake-cuda)
add_test(NAME example-terse COMMAND embed-terse)
add_test(NAME example-explained COMMAND embed-explained-fake 136)
set_tests_properties(example-terse PROPERTIES PASS_REGULAR_EXPRESSION "0.090, 0.245, 0.665")
set_property(TEST example-terse example-explained PROPERTY ENVIRONMENT
  TILE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache TILE_ASSEMBLER=driver
  TILE_CUDA_DRIVER=$<TARGET_FILE:tile-fake-cuda>)
