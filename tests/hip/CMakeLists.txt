# The tests of the HIP path. Those that link a stand-in have Kiln find it already loaded.
if(KILN_CHECKED)
  add_subdirectory(stand_in)
endif()
if(NOT KILN_TEST_BUILD STREQUAL checked)
  return()
endif()

# One build of probe.c, as a code object.
set(probes_folder "${CMAKE_CURRENT_BINARY_DIR}")
function(kiln_hip_probe name)
  set(image "${probes_folder}/${name}.hsaco")
  add_custom_command(OUTPUT "${image}" DEPENDS probe.c DEPFILE "${image}.d" VERBATIM
    COMMAND "${KILN_CLANG}" --target=amdgcn-amd-amdhsa -mcpu=gfx942 -mcode-object-version=4
      -nogpulib -ffreestanding -std=gnu2x -O1 -DKILN_WAVE=64 -I "${PROJECT_SOURCE_DIR}/include"
      -MD -MF "${image}.d" ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/probe.c" -o "${image}")
  target_sources(kiln_hip_support PRIVATE "${image}")
endfunction()

add_library(kiln_hip_support STATIC failing.c jobs.c)
target_link_libraries(kiln_hip_support PUBLIC kiln_test_support kiln_hip_headers)
target_compile_definitions(kiln_hip_support PUBLIC PROBES_FOLDER="${probes_folder}")
# For the probe's twin, whose frames must stay on their fibre's own stack.
target_compile_options(kiln_hip_support INTERFACE -fsanitize-address-use-after-return=never)
target_link_options(kiln_hip_support INTERFACE LINKER:--export-dynamic-symbol=probe_add)
kiln_hip_probe(gfx942)
kiln_hip_probe(gfx1100 -mcpu=gfx1100)
kiln_hip_probe(longer -DLONGER_ARGUMENT)
kiln_hip_probe(renamed -Dprobe_add=probe_renamed)
kiln_hip_probe(stripped -Wl,--strip-all)
kiln_hip_probe(unlinked -c)
kiln_hip_probe(version5 -mcode-object-version=5)

add_executable(example_hip_stream "${PROJECT_SOURCE_DIR}/examples/hip_stream.c")
target_link_libraries(example_hip_stream PRIVATE kiln::kiln kiln_stand_in_rocm7)
kiln_add_test(examples/hip_stream example_hip_stream)
set_tests_properties(examples/hip_stream PROPERTIES PASS_REGULAR_EXPRESSION "^the first column is 192 256 320\n$")
