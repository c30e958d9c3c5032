find_package(GTest REQUIRED)
add_subdirectory(simulator)
add_subdirectory(driver)
add_subdirectory(unit/simulator)
if(TILE_BUILD_COMPILER)
  add_subdirectory(unit/frontend)
endif()

# The Python suites need numpy, ml_dtypes and pytest, which scripts/setup.sh puts in .cache/venv.
find_program(TILE_TEST_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/.cache/venv/bin REQUIRED)
function(tile_pytest name)
  add_test(NAME ${name} COMMAND ${TILE_TEST_PYTHON} -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TILE_PREFIX=${PROJECT_BINARY_DIR}
                                          SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in " TIMEOUT 1800)
endfunction()
foreach(device cpu sim90 sim80 cuda)
  tile_pytest(kernels-${device} tests/kernels --device=${device})
endforeach()
