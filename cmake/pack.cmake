# kiln_add_pack(NAME SPECS path... [ALGORITHMS folder...] [TARGETS name...] [LEVELS name...]
#               [OPTIONS flag...])
#
# Adds the library target NAME, whose file NAME.so is for kiln_pack_load. See docs/packs.md.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/instances.cmake")

function(kiln_add_pack name)
  cmake_parse_arguments(PARSE_ARGV 1 PACK "" "" "SPECS;ALGORITHMS;TARGETS;LEVELS;OPTIONS")
  if(NOT PACK_SPECS OR DEFINED PACK_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "expected kiln_add_pack(NAME SPECS path... [ALGORITHMS folder...] "
      "[TARGETS name...] [LEVELS name...] [OPTIONS flag...]), with the pack's name first")
  endif()
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "kiln_add_pack needs C among the languages of project()")
  endif()
  foreach(property ROOT INCLUDE GENERATOR STAMP TARGETS LEVELS EXTRA_SPECS)
    get_property(kiln_${property} TARGET kiln::kiln PROPERTY KILN_${property})
  endforeach()
  foreach(list TARGETS LEVELS)
    if(NOT PACK_${list})
      set(PACK_${list} ${kiln_${list}})
    endif()
  endforeach()
  set(arguments --pack)
  foreach(path IN LISTS kiln_EXTRA_SPECS)
    list(APPEND arguments --base "${path}")
  endforeach()
  foreach(path IN LISTS PACK_SPECS)
    list(APPEND arguments --specs "${path}")
  endforeach()
  set(algorithms "")
  foreach(folder IN LISTS PACK_ALGORITHMS)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND algorithms "${folder}")
  endforeach()

  set(on_host "")
  if(CMAKE_BUILD_TYPE MATCHES "Deb")
    set(on_host -g)
  endif()

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${name}_generated")
  kiln_add_instances(${name}_instances FOLDER "${generated}" ROOT "${kiln_ROOT}"
    INCLUDE "${kiln_INCLUDE}" GENERATOR "${kiln_GENERATOR}" ALGORITHMS ${algorithms}
    TARGETS ${PACK_TARGETS} LEVELS ${PACK_LEVELS} ARGUMENTS ${arguments}
    OPTIONS -Wall ${PACK_OPTIONS} HOST_OPTIONS ${on_host})
  add_library(${name} MODULE "${kiln_ROOT}/runtime/packs/entry.c")
  add_dependencies(${name} ${name}_instances)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_compile_features(${name} PRIVATE c_std_11)
  target_compile_definitions(${name} PRIVATE KILN_STAMP="${kiln_STAMP}")
  target_link_libraries(${name} PRIVATE "${generated}/catalogue.a" kiln::kiln m)
endfunction()
