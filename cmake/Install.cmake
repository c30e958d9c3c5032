# An installed tree has bin/, include/, lib/, python/ and share/, and works wherever it is moved.
install(TARGETS tile EXPORT tile)
install(TARGETS tilec)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(DIRECTORY kernels DESTINATION share/tilec FILES_MATCHING PATTERN *.tile)

if(TILE_BUILD_PYTHON)
  install(TARGETS tilec-python LIBRARY DESTINATION python/tilec)
  install(DIRECTORY python/tilec DESTINATION python PATTERN __pycache__ EXCLUDE)
endif()
