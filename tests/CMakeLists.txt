find_package(GTest REQUIRED)
add_subdirectory(simulator)
add_subdirectory(driver)
add_subdirectory(unit/simulator)
