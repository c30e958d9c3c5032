add_library(tile-simulator STATIC GlobalMemory.cpp Lexer.cpp Module.cpp Parser.cpp)
