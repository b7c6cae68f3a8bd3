find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(KILN_JANSSON REQUIRED IMPORTED_TARGET jansson)

# What kiln/check.h declares. A pack with ops of its own links it too.
add_library(kiln_check STATIC
  checklib/case.c checklib/elements.c checklib/offer.c checklib/strings.c checklib/values.c)
add_library(kiln::check ALIAS kiln_check)
set_target_properties(kiln_check PROPERTIES
  EXPORT_NAME check POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_link_libraries(kiln_check PUBLIC kiln m)

# What reads users' files, and is fuzzed.
add_library(kiln_readers OBJECT
  io/job.c io/npy.c io/string_set.c io/workload.c
  logs/blas.c logs/flags.c logs/hipblaslt.c logs/kiln_log.c logs/miopen.c logs/miopen_bnorm.c
  logs/miopen_conv.c logs/miopen_norm.c logs/miopen_pool.c logs/miopen_reduce.c
  logs/miopen_softmax.c logs/miopen_tensor.c logs/rocblas.c logs/vendors.c)
target_include_directories(kiln_readers PRIVATE .)
target_link_libraries(kiln_readers PRIVATE kiln)

# With the verifier and the self-test's problems, for the tests too.
kiln_family_sources(checks check "${PROJECT_SOURCE_DIR}/instances")
add_library(kiln_tools STATIC ${checks} "${KILN_GENERATED}/tables/checks.c"
  status.c
  check/buffer.c check/families.c check/trial.c check/verify.c
  io/save.c $<TARGET_OBJECTS:kiln_readers>
  selftest/instance.c selftest/suite.c selftest/trial_cache.c)
target_include_directories(kiln_tools PUBLIC . ../instances)
target_link_libraries(kiln_tools PUBLIC kiln_check m PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

# The report's page, with its style and script inside it, as the bytes of a C array.
file(READ report/page.css style)
file(READ report/page.js script)
file(READ report/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "0x\\1,\n" page "${page}")
file(CONFIGURE OUTPUT page.inc CONTENT "${page}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  report/page.css report/page.html report/page.js)

add_executable(kiln_command
  interrupt.c main.c shard.c
  advice/advice.c advice/refusals.c advice/words.c
  commands/devices.c commands/explain.c commands/layout.c commands/list.c commands/merge.c
  commands/profile.c commands/report.c commands/run.c commands/selftest.c commands/shared.c
  commands/suggest.c commands/sweep.c commands/tune.c commands/workload.c
  io/choice.c io/display.c io/grid.c
  measure/benchmark.c measure/retime.c
  report/csv.c report/html.c report/reports.c report/result.c
  selftest/child.c selftest/device.c selftest/report.c selftest/test_run.c)
add_executable(kiln::command ALIAS kiln_command)
target_include_directories(kiln_command PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_command PRIVATE kiln_tools PkgConfig::KILN_JANSSON)
