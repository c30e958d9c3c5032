add_executable(
  tile-frontend-tests
  DiagnosticsTest.cpp
  ErrorsTest.cpp
  GenerateTest.cpp
  Harness.cpp
  InterpreterTest.cpp
  LimitsTest.cpp
  SignatureTest.cpp)
target_link_libraries(tile-frontend-tests PRIVATE tile-interpreter GTest::gmock_main)
add_test(NAME frontend COMMAND tile-frontend-tests)
