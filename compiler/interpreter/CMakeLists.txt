set(loops AccessSteps.cpp ComputeSteps.cpp Elements.cpp)
tile_mlir_library(tile-interpreter ${loops} DebugSteps.cpp Interpreter.cpp Machine.cpp)
target_link_libraries(tile-interpreter PUBLIC tile-frontend)

# The loops over elements need -O2, and the precompiled header serves only its own level.
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
