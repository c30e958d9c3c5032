# An installed tree has bin/, include/, lib/, python/ and share/, and works wherever it is moved. A
# wheel has the same folders inside the package.
# These need no run path. CMake would keep room for one with empty entries, which make dlopen look
# in the current folder.
set_target_properties(tile tilec PROPERTIES INSTALL_RPATH "")
install(TARGETS tile tilec EXPORT tileTargets)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(DIRECTORY kernels DESTINATION share/tilec FILES_MATCHING PATTERN *.tile)

if(SKBUILD)
  install(TARGETS tilec-python LIBRARY DESTINATION .)
elseif(TILE_BUILD_PYTHON)
  install(TARGETS tilec-python LIBRARY DESTINATION python/tilec)
  install(DIRECTORY python/tilec DESTINATION python PATTERN __pycache__ EXCLUDE)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tileConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT tileTargets NAMESPACE tile:: DESTINATION lib/cmake/tile)
install(FILES cmake/tileConfig.cmake ${PROJECT_BINARY_DIR}/tileConfigVersion.cmake
        DESTINATION lib/cmake/tile)
configure_file(cmake/tile.pc.in tile.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tile.pc DESTINATION lib/pkgconfig)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/dist)
include(CPack)
