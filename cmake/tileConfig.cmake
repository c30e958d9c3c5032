# What find_package(tile) gives: the targets tile::tile and tile::tilec, and tile_add_bundle.
include(${CMAKE_CURRENT_LIST_DIR}/tileTargets.cmake)

# tile_add_bundle(NAME FILE [KERNELS ...] [ARCHITECTURES ...] [DEFINES ...] [TRANSPOSED ...]
#                 [WITHOUT ...])
# Adds the target NAME, which writes NAME.bundle in the current binary folder with `tilec build`.
function(tile_add_bundle name file)
  set(keywords KERNELS ARCHITECTURES DEFINES TRANSPOSED WITHOUT)
  set(flags --kernel --arch --define --transposed --without)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "${keywords}")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tile_add_bundle: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  set(options)
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND options ${flag} ${value})
    endforeach()
  endforeach()

  get_filename_component(source ${file} ABSOLUTE)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/${name}.bundle)
  add_custom_command(
    OUTPUT ${bundle}
    COMMAND tile::tilec build ${source} ${options} -o ${bundle} --depfile ${bundle}.d
    DEPENDS ${source} tile::tilec
    DEPFILE ${bundle}.d
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${bundle})
endfunction()
