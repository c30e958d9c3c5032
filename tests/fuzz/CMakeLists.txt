# Seed its corpus with a few .npy files.
add_executable(tile-npy-fuzzer NpyFuzzer.cpp ${PROJECT_SOURCE_DIR}/tools/tilec/Array.cpp
                               ${PROJECT_SOURCE_DIR}/tools/tilec/Npy.cpp)
target_link_libraries(tile-npy-fuzzer PRIVATE tile-runtime)
target_compile_definitions(tile-npy-fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(tile-npy-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined
                                               -fno-sanitize-recover=all -gline-tables-only)
target_link_options(tile-npy-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)

# cmake --preset default -DTILE_FUZZ=ON && ninja -C build tile-frontend-fuzzer
# python3 tests/fuzz/write_corpus.py build/corpus 20000
# build/bin/tile-frontend-fuzzer -dict=tests/fuzz/language.dict -max_len=2048 -timeout=60 \
#   -max_total_time=1200 build/corpus tests/fuzz/seeds kernels
#
# The evaluator is compiled again with the sanitizers, and the linker takes these objects before the
# library's. The files that see MLIR must stay without, as MLIR itself is.
get_target_property(evaluator tile-frontend EVALUATOR_SOURCES)
add_library(tile-evaluator-sanitized OBJECT ${evaluator})
target_link_libraries(tile-evaluator-sanitized PRIVATE tile-llvm)
target_compile_definitions(tile-evaluator-sanitized PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(
  tile-evaluator-sanitized PRIVATE -fsanitize=fuzzer-no-link,address,undefined
                                   -fno-sanitize-recover=all -gline-tables-only)

add_executable(tile-frontend-fuzzer FrontendFuzzer.cpp)
target_link_libraries(tile-frontend-fuzzer PRIVATE tile-evaluator-sanitized tile-frontend)
# We export nothing from static libraries, so a static sanitizer could not replace malloc. The
# shared one has to be the first library loaded, which a shared libstdc++ would be.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_options(tile-frontend-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined -shared-libsan
                    -static-libstdc++ LINKER:-rpath,${resources}/lib/linux)
