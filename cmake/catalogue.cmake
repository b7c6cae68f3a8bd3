# The target kiln_catalogue: runs the generator, and then the Ninja file that it writes, to make
# ${KILN_GENERATED}/catalogue.a. Both run on every build and do nothing where nothing changed, so a
# new spec needs no new configuration.
include(cmake/find_gpus.cmake)

function(kiln_is_recent_clang result program)
  execute_process(COMMAND "${program}" -dumpversion OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version VERSION_GREATER_EQUAL 22)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(KILN_CLANG NAMES clang-22 clang VALIDATOR kiln_is_recent_clang REQUIRED
  DOC "clang 22 or later, which compiles the instances for every target")
find_program(KILN_NINJA NAMES ninja ninja-build REQUIRED)
find_program(KILN_ZSTD zstd REQUIRED)
find_program(KILN_PTXAS ptxas PATHS /usr/local/cuda/bin
  DOC "NVIDIA's assembler. Without it, the driver compiles PTX when an instance is first planned")

set(KILN_GENERATED "${PROJECT_BINARY_DIR}/generated")
set(KILN_BUILT_TARGETS ${KILN_TARGETS})
if(NOT KILN_TARGETS)
  kiln_find_gpus(KILN_BUILT_TARGETS)
  list(PREPEND KILN_BUILT_TARGETS cpu)
endif()
message(STATUS "Kiln: building the ${KILN_CATALOGUE} catalogue for ${KILN_BUILT_TARGETS}")

# AMD's images are linked and read by the tools that came with that clang.
foreach(tool ld.lld llvm-objdump llvm-readelf)
  execute_process(COMMAND "${KILN_CLANG}" -print-prog-name=${tool}
    OUTPUT_VARIABLE KILN_${tool} OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(KILN_BUILT_TARGETS MATCHES gfx AND NOT EXISTS "${KILN_${tool}}")
    message(FATAL_ERROR "AMD targets need ${tool} beside ${KILN_CLANG}: install lld-22 and llvm-22")
  endif()
endforeach()
if(KILN_STRICT_AUDIT)
  set(KILN_AUDIT strict)
endif()

set(arguments --out "${KILN_GENERATED}" --catalogue ${KILN_CATALOGUE})
foreach(folder specs ${KILN_EXTRA_SPECS})
  list(APPEND arguments --specs "${folder}")
endforeach()
string(REPLACE ";" "," targets "${KILN_BUILT_TARGETS}")
string(REPLACE ";" "," levels "${KILN_LEVELS}")
string(REPLACE ";" "," ops "${KILN_OPS}")
string(REPLACE ";" "," types "${KILN_TYPES}")
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(levels generic)
endif()
list(APPEND arguments --targets=${targets} --levels=${levels} --ops=${ops} --types=${types})
if(KILN_PTXAS)
  list(APPEND arguments --cubins)
endif()
if(KILN_CHECKED)
  # One target of each wave size.
  set(KILN_SIMULATED_TARGETS ${KILN_BUILT_TARGETS})
  list(FILTER KILN_SIMULATED_TARGETS INCLUDE REGEX "^(gfx942|gfx1100)$")
  string(REPLACE ";" "," twins "${KILN_SIMULATED_TARGETS}")
  list(APPEND arguments --twins=${twins})
  set(KILN_CHECK_FLAGS ${KILN_SANITIZE} -O1 -gline-tables-only -DKILN_KEEP_LOOPS -Wno-pass-failed)
endif()

list(JOIN KILN_WARNINGS " " KILN_WARNING_FLAGS)
list(JOIN KILN_CHECK_FLAGS " " KILN_CHECK_FLAGS)
list(JOIN CMAKE_C_COMPILER_LAUNCHER " " KILN_LAUNCHER)
configure_file(cmake/rules.ninja.in "${KILN_GENERATED}/rules.ninja" @ONLY)

add_custom_target(kiln_catalogue
  COMMAND kiln-gen ${arguments}
  COMMAND "${KILN_NINJA}" -C "${KILN_GENERATED}"
  BYPRODUCTS "${KILN_GENERATED}/catalogue.a"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Generating and compiling the instances"
  USES_TERMINAL VERBATIM)
