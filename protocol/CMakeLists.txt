add_library(tile-protocol STATIC DType.cpp Fn.cpp Json.cpp Scalar.cpp)
target_link_libraries(tile-protocol PUBLIC nlohmann_json::nlohmann_json)
