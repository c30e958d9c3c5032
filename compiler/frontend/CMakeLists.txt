set(without_mlir
    check/Describe.cpp
    check/Names.cpp
    check/Variants.cpp
    evaluator/Arithmetic.cpp
    evaluator/Branches.cpp
    evaluator/Builtins.cpp
    evaluator/Calls.cpp
    evaluator/Context.cpp
    evaluator/Conversions.cpp
    evaluator/EffectBuiltins.cpp
    evaluator/Expressions.cpp
    evaluator/FoldBuiltins.cpp
    evaluator/Globals.cpp
    evaluator/Header.cpp
    evaluator/HostBuilder.cpp
    evaluator/Indexing.cpp
    evaluator/Loops.cpp
    evaluator/MathBuiltins.cpp
    evaluator/ShapeBuiltins.cpp
    evaluator/Shapes.cpp
    evaluator/Statements.cpp
    syntax/Lexer.cpp
    syntax/Parser.cpp
    syntax/Program.cpp
    syntax/References.cpp
    syntax/Report.cpp
    syntax/TokenStream.cpp
    values/Scopes.cpp
    values/Terms.cpp
    values/TypeSet.cpp
    values/Value.cpp)
tile_mlir_library(tile-frontend ${without_mlir} Diagnostics.cpp Frontend.cpp values/Emitter.cpp)

list(TRANSFORM without_mlir PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
set_target_properties(tile-frontend PROPERTIES SOURCES_WITHOUT_MLIR "${paths}")

# These see no MLIR, and build sooner without its headers.
set_source_files_properties(${without_mlir} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# ccache does not follow #embed, so the prelude's hash goes on the command line.
file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/prelude.tile prelude_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.tile)
set_source_files_properties(syntax/Program.cpp PROPERTIES
                            COMPILE_DEFINITIONS PRELUDE=${prelude_hash})
