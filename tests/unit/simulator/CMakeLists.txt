add_executable(tile-simulator-tests
  ArithmeticTest.cpp
  BarrierTest.cpp
  CopyTest.cpp
  ExecutionTest.cpp
  Harness.cpp
  MatrixTest.cpp
  MemoryTest.cpp)
target_link_libraries(tile-simulator-tests PRIVATE tile-simulator GTest::gtest_main)
add_test(NAME simulator COMMAND tile-simulator-tests)

# The tests spend their time in the libraries, and GoogleTest's macros are slow to optimise.
target_compile_options(tile-simulator-tests PRIVATE -O0)
