add_executable(tile-layout-tests LayoutTest.cpp)
target_link_libraries(tile-layout-tests PRIVATE tile-layout GTest::gtest_main)
add_test(NAME layout COMMAND tile-layout-tests)
