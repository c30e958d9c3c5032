# README.md says how to run these.
set(sanitizers address,undefined)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
set(instrumented -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all
                 -gline-tables-only)
add_link_options(-fsanitize=fuzzer,${sanitizers})

add_executable(tile-npy-fuzzer NpyFuzzer.cpp ${PROJECT_SOURCE_DIR}/tools/tilec/Array.cpp
                               ${PROJECT_SOURCE_DIR}/tools/tilec/Npy.cpp)
target_link_libraries(tile-npy-fuzzer PRIVATE tile-runtime)
target_compile_options(tile-npy-fuzzer PRIVATE ${instrumented})

# The front end is compiled again with the sanitizers, and the linker takes these objects before the
# library's. The files that see MLIR must stay without, as MLIR itself is.
get_target_property(sources tile-frontend SOURCES_WITHOUT_MLIR)
add_library(tile-frontend-sanitized OBJECT ${sources})
target_link_libraries(tile-frontend-sanitized PRIVATE tile-llvm)
target_compile_options(tile-frontend-sanitized PRIVATE ${instrumented})

add_executable(tile-frontend-fuzzer FrontendFuzzer.cpp)
target_link_libraries(tile-frontend-fuzzer PRIVATE tile-frontend-sanitized tile-frontend)
# We export nothing from static libraries, so a static sanitizer could not replace malloc. The
# shared one has to be the first library loaded, which a shared libstdc++ would be.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_options(tile-frontend-fuzzer PRIVATE -shared-libsan -static-libstdc++
                                                 LINKER:-rpath,${resources}/lib/linux)
