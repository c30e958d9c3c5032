find_package(CLI11 REQUIRED)

add_library(tilec-arrays STATIC Array.cpp Npy.cpp)
target_link_libraries(tilec-arrays PUBLIC tile-runtime)

add_executable(tilec
  Bench.cpp
  Build.cpp
  CacheCommands.cpp
  Compile.cpp
  Invocation.cpp
  Lsp.cpp
  Main.cpp
  Output.cpp
  Replay.cpp
  Run.cpp
  Serve.cpp
  Session.cpp
  Sweep.cpp
  Table.cpp)
target_link_libraries(tilec PRIVATE tilec-arrays CLI11::CLI11)
# It only parses the command line, and CLI11 is slow to optimise.
set_source_files_properties(Main.cpp PROPERTIES COMPILE_OPTIONS -O0)
