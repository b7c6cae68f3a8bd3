# Sets `result` to the targets of this machine's GPUs, with no vendor SDK. A GPU that
# specs/targets.yaml does not name is left out, with a note.
function(kiln_find_gpus result)
  set(found "")

  # The AMD kernel driver writes gfx90a as 90010: major, minor and stepping, two digits each.
  file(GLOB nodes /sys/class/kfd/kfd/topology/nodes/*/properties)
  foreach(node IN LISTS nodes)
    execute_process(COMMAND cat "${node}" OUTPUT_VARIABLE properties ERROR_QUIET)
    if(properties MATCHES "gfx_target_version ([0-9]+)[0-9]([0-9])([0-9][0-9])\n")
      math(EXPR stepping "1${CMAKE_MATCH_3} - 100")
      string(SUBSTRING 0123456789abcdef ${stepping} 1 stepping)
      list(APPEND found gfx${CMAKE_MATCH_1}${CMAKE_MATCH_2}${stepping})
    endif()
  endforeach()

  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  foreach(capability IN LISTS capabilities)
    if(capability VERSION_EQUAL 9.0)
      list(APPEND found sm_90a)
    elseif(capability VERSION_GREATER_EQUAL 8.0)
      list(APPEND found sm_80)
    endif()
  endforeach()

  list(REMOVE_DUPLICATES found)
  file(READ "${PROJECT_SOURCE_DIR}/specs/targets.yaml" declared)
  foreach(target IN LISTS found)
    if(NOT declared MATCHES "${target}\"?:")
      message(STATUS "Kiln: to use this machine's ${target}, add it to specs/targets.yaml")
      list(REMOVE_ITEM found ${target})
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
