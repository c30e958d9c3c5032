add_library(tile-layout STATIC CoalescedLayout.cpp Layout.cpp)

tile_tablegen(dialect/Dialect.h.inc Ops.td -gen-dialect-decls)
tile_tablegen(dialect/Dialect.cpp.inc Ops.td -gen-dialect-defs)
tile_tablegen(dialect/Enums.h.inc Ops.td -gen-enum-decls)
tile_tablegen(dialect/Enums.cpp.inc Ops.td -gen-enum-defs)
tile_tablegen(dialect/Interfaces.h.inc AccessOps.td -gen-op-interface-decls)
tile_tablegen(dialect/Interfaces.cpp.inc AccessOps.td -gen-op-interface-defs)
tile_tablegen(dialect/AttrDefs.h.inc Ops.td -gen-attrdef-decls -attrdefs-dialect=tile)
tile_tablegen(dialect/AttrDefs.cpp.inc Ops.td -gen-attrdef-defs -attrdefs-dialect=tile)
tile_tablegen(dialect/TypeDefs.h.inc Ops.td -gen-typedef-decls)
tile_tablegen(dialect/TypeDefs.cpp.inc Ops.td -gen-typedef-defs)
tile_tablegen(dialect/Ops.h.inc Ops.td -gen-op-decls)
tile_tablegen(dialect/Ops.cpp.inc Ops.td -gen-op-defs)
tile_tablegen(docs/dialect.md Ops.td -gen-dialect-doc -dialect=tile)
add_custom_target(tile-dialect-generated DEPENDS ${TILE_GENERATED})

add_library(
  tile-dialect STATIC
  AccessOps.cpp
  AxisIndex.cpp
  ComputeOps.cpp
  Dialect.cpp
  KernelOps.cpp
  ScheduleOps.cpp
  ShapeOps.cpp
  Types.cpp)
add_dependencies(tile-dialect tile-dialect-generated)
target_link_libraries(tile-dialect PUBLIC tile-llvm tile-layout tile-protocol MLIRIR MLIRSCFDialect)
target_precompile_headers(tile-dialect PRIVATE Precompiled.h)
