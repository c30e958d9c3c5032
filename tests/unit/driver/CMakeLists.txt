add_executable(tile-fake-cuda-tests DriverTest.cpp)
target_link_libraries(tile-fake-cuda-tests PRIVATE tile-fake-cuda GTest::gtest_main)
add_test(NAME fake-driver COMMAND tile-fake-cuda-tests)
target_compile_options(tile-fake-cuda-tests PRIVATE -O0)
