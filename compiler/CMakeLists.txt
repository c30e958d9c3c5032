add_subdirectory(frontend)
add_subdirectory(interpreter)

tile_mlir_library(
  tile-backend
  Compile.cpp
  analysis/AccessFacts.cpp
  analysis/Carried.cpp
  analysis/Lookahead.cpp
  analysis/RingReaders.cpp
  analysis/ScalarFacts.cpp
  analysis/Slice.cpp
  codegen/Addressing.cpp
  codegen/AtomicLowering.cpp
  codegen/Casts.cpp
  codegen/ClusterLowering.cpp
  codegen/Codegen.cpp
  codegen/ControlLowering.cpp
  codegen/DebugLowering.cpp
  codegen/ElementLowering.cpp
  codegen/Emitter.cpp
  codegen/FoldLowering.cpp
  codegen/LineTable.cpp
  codegen/LoadStoreLowering.cpp
  codegen/MmaLowering.cpp
  codegen/PrefetchLowering.cpp
  codegen/PtxBuilder.cpp
  codegen/RearrangeLowering.cpp
  codegen/RingLowering.cpp
  codegen/RoleLowering.cpp
  codegen/ScalarMath.cpp
  codegen/SharedMatrix.cpp
  codegen/ShuffleLowering.cpp
  codegen/TmaLowering.cpp
  codegen/WgmmaLowering.cpp
  layout/AllocateShared.cpp
  layout/AssignLayouts.cpp
  layout/CopyOutBuffer.cpp
  layout/FoldPlan.cpp
  layout/HoistLoads.cpp
  layout/LayoutRules.cpp
  layout/LengthenRuns.cpp
  layout/OrderMemory.cpp
  layout/Scratch.cpp
  layout/StageStores.cpp
  layout/Staging.cpp
  layout/TakeTurns.cpp
  layout/WidenLoads.cpp
  schedule/AlignRows.cpp
  schedule/BatchPoints.cpp
  schedule/ChunkRows.cpp
  schedule/DeferSums.cpp
  schedule/EngineAccess.cpp
  schedule/FlattenGrid.cpp
  schedule/InFlight.cpp
  schedule/LoadEarly.cpp
  schedule/MmaPlan.cpp
  schedule/Multicast.cpp
  schedule/OverlapMma.cpp
  schedule/PlanWarps.cpp
  schedule/PrefetchRows.cpp
  schedule/RotateLoops.cpp
  schedule/ShareRings.cpp
  schedule/SplitRoles.cpp
  schedule/StageOperands.cpp
  target/PtxWriter.cpp
  target/Settings.cpp
  target/Target.cpp
  transforms/AllowFusing.cpp
  transforms/CompareDraws.cpp
  transforms/FoldScale.cpp
  transforms/GuardMasks.cpp
  transforms/NarrowMasks.cpp
  transforms/Simplify.cpp
  transforms/SplitIndices.cpp)
target_link_libraries(tile-backend PUBLIC tile-frontend MLIRTransforms LLVMLinker LLVMNVPTXCodeGen
                                          LLVMPasses)
set_source_files_properties(
  target/PtxWriter.cpp PROPERTIES COMPILE_DEFINITIONS TILE_LIBDEVICE="${TILE_LIBDEVICE}"
                                  COMPILE_OPTIONS -Wno-c23-extensions)

add_library(tile-compiler MODULE CompilerApi.cpp)
target_link_libraries(tile-compiler PRIVATE tile-backend tile-interpreter)
# The build id is the compiler's identity in cache keys. Debian's LLVM names libraries, such as Z3,
# that nothing here calls and that a machine which only runs kernels does not have.
target_link_options(tile-compiler PRIVATE LINKER:--build-id LINKER:--no-undefined LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS tile-compiler LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
