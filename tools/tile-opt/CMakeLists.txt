add_executable(tile-opt TileOpt.cpp)
target_link_libraries(tile-opt PRIVATE tile-backend MLIROptLib)
