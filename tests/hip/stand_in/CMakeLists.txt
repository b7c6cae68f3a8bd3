find_path(KILN_HIP_HEADERS hip/hip_runtime_api.h REQUIRED DOC "ROCm 5's, as in libamdhip64-dev")
pkg_check_modules(CODE_OBJECTS REQUIRED IMPORTED_TARGET libelf msgpack)

add_library(kiln_hip_headers INTERFACE)
target_include_directories(kiln_hip_headers SYSTEM INTERFACE "${KILN_HIP_HEADERS}")
target_compile_definitions(kiln_hip_headers INTERFACE __HIP_PLATFORM_AMD__)
# The library calls it with void pointers for handles, and ints for enums.
add_compile_options(-fno-sanitize=function)

add_library(kiln_stand_in OBJECT calls.c capture.c code_object.c devices.c events.c graphs.c
  launches.c memory.c modules.c objects.c streams.c work.c)
set_target_properties(kiln_stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(kiln_stand_in PRIVATE TWINS_FOLDER="${KILN_GENERATED}/twins")
target_link_libraries(kiln_stand_in PUBLIC kiln_hip_headers kiln_simulator PkgConfig::CODE_OBJECTS
  Threads::Threads ${CMAKE_DL_LIBS})

# Each release has a folder of its own, to be named in LD_LIBRARY_PATH.
function(kiln_stand_in release folder)
  set(library kiln_stand_in_rocm${release})
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  add_library(${library} SHARED rocm${release}.c)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${release}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/${folder}" LINK_DEPENDS "${exports}")
  target_link_libraries(${library} PUBLIC kiln_hip_headers PRIVATE kiln_stand_in kiln_simulator)
  target_link_options(${library} PRIVATE "LINKER:--version-script=${exports}")
endfunction()
kiln_stand_in(7 sim)
kiln_stand_in(5 sim/rocm5)
