set(evaluator
    Arithmetic.cpp
    Branches.cpp
    Builtins.cpp
    Calls.cpp
    Context.cpp
    Conversions.cpp
    Describe.cpp
    EffectBuiltins.cpp
    Expressions.cpp
    FoldBuiltins.cpp
    Globals.cpp
    Header.cpp
    HostBuilder.cpp
    Indexing.cpp
    Lexer.cpp
    Loops.cpp
    MathBuiltins.cpp
    Names.cpp
    Parser.cpp
    Program.cpp
    References.cpp
    Report.cpp
    Scopes.cpp
    ShapeBuiltins.cpp
    Shapes.cpp
    Statements.cpp
    Terms.cpp
    TokenStream.cpp
    TypeSet.cpp
    Value.cpp
    Variants.cpp)
tile_mlir_library(tile-frontend ${evaluator} Diagnostics.cpp Emitter.cpp Frontend.cpp)

list(TRANSFORM evaluator PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
set_target_properties(tile-frontend PROPERTIES EVALUATOR_SOURCES "${paths}")

# These see no MLIR, and build sooner without its headers.
set_source_files_properties(${evaluator} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# ccache does not follow #embed, so the prelude's hash goes on the command line.
file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/prelude.tile prelude_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.tile)
set_source_files_properties(Program.cpp PROPERTIES COMPILE_DEFINITIONS PRELUDE=${prelude_hash})
