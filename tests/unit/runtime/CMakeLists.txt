include(GoogleTest)

add_executable(runtime-tests
  ArgumentTests.cpp
  BindingTests.cpp
  CacheTests.cpp
  ComparisonTests.cpp
  GuestTests.cpp
  Harness.cpp
  HostTests.cpp
  LaunchTests.cpp
  ProtocolTests.cpp
  PtxTextTests.cpp
  TuningTests.cpp)
target_link_libraries(runtime-tests PRIVATE tile-runtime tile-fake-cuda GTest::gmock
                                            GTest::gtest_main)
target_compile_options(runtime-tests PRIVATE -O0)
target_precompile_headers(runtime-tests PRIVATE <gmock/gmock.h> <filesystem> <thread>)
if(TARGET tile-compiler)
  add_dependencies(runtime-tests tile-compiler)
endif()
gtest_discover_tests(runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST
                     PROPERTIES TIMEOUT 300)
