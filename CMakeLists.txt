cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Tuned tensor kernels for AMD GPUs, NVIDIA GPUs and CPUs")

set(KILN_TARGETS "" CACHE STRING
  "Names from specs/targets.yaml, such as cpu;sm_90a;gfx942. Empty: the CPU and the GPUs found")
set(KILN_LEVELS "" CACHE STRING "Build these of generic;x86-64-v3;x86-64-v4 only. Empty: all")
set(KILN_OPS "" CACHE STRING "Build tuned instances of these ops only. Empty: all")
set(KILN_TYPES "" CACHE STRING "Build tuned instances of these types only. Empty: all")
set(KILN_FUNCTIONS "" CACHE STRING "Build these fused functions only, and copy. Empty: all")
set(KILN_CATALOGUE full CACHE STRING "full, or sample: a subset with every parameter value")
set(KILN_EXTRA_SPECS "" CACHE STRING "More folders of specs")
option(KILN_WERROR "Treat warnings as errors" OFF)
option(KILN_STRICT_AUDIT "Fail the build on a GPU image that spills, is narrow or is a duplicate" OFF)
option(KILN_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Give Kiln rules for cmake --install" ON)
set(KILN_CHECKED OFF CACHE STRING
  "ON: build with ASan, UBSan and the GPU simulator. thread: with TSan instead. Needs clang")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(KILN_WARNINGS -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla)
if(KILN_WERROR)
  list(APPEND KILN_WARNINGS -Werror)
endif()
if(KILN_CHECKED STREQUAL thread)
  set(KILN_SANITIZE -fsanitize=thread)
elseif(KILN_CHECKED)
  set(KILN_SANITIZE -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()
# On the host the layout layer's sizes are not constants, so its loops stay loops.
add_compile_definitions(_GNU_SOURCE KILN_KEEP_LOOPS)
# References must round each step as it is written. GCC 12 drops a rounding from double to float and
# back when it pairs two of them in a vector.
add_compile_options(${KILN_WARNINGS} ${KILN_SANITIZE} -ffp-contract=off -fno-tree-slp-vectorize)
add_link_options(${KILN_SANITIZE})
# In a project that names no build type, choosing and launching must still be quick.
add_compile_options($<$<CONFIG:>:-O2>)
# The same bytes, in whichever folder it is built.
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
add_subdirectory(generator)
include(cmake/catalogue.cmake)
add_subdirectory(runtime)
add_subdirectory(tools)
include(cmake/pack.cmake)
if(KILN_INSTALL)
  include(cmake/install.cmake)
endif()

if(KILN_TESTS)
  enable_testing()
  if(NOT KILN_CHECKED STREQUAL thread)
    add_subdirectory(examples)
  endif()
  add_subdirectory(tests)
  if(NOT KILN_CHECKED)
    add_subdirectory(bench)
  endif()
endif()
