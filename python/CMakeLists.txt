find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${PROJECT_BINARY_DIR}/python/tilec)
add_library(tilec-python MODULE native/Arguments.cpp native/Launcher.cpp native/Module.cpp)
target_link_libraries(tilec-python PRIVATE tile Python::Module)
# The stable ABI, so that one build serves Python 3.11 and all later ones.
target_compile_definitions(tilec-python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
set_target_properties(tilec-python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  # In a wheel the libraries are inside the package.
  INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../../lib")

file(GLOB sources CONFIGURE_DEPENDS tilec/*.py tilec/*.pyi tilec/py.typed tilec/torch)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
