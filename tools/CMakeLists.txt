find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(KILN_JANSSON REQUIRED IMPORTED_TARGET jansson)

# What reads users' files, and is fuzzed.
add_library(kiln_readers OBJECT
  io/job.c io/npy.c io/string_set.c io/workload.c
  logs/blas.c logs/flags.c logs/hipblaslt.c logs/kiln_log.c logs/miopen.c logs/miopen_bnorm.c
  logs/miopen_conv.c logs/rocblas.c logs/vendors.c)
target_include_directories(kiln_readers PRIVATE .)
target_link_libraries(kiln_readers PRIVATE kiln)

# With the verifier and the self-test's problems, for the tests too.
add_library(kiln_tools STATIC
  status.c
  check/batchnorm/channels.c check/batchnorm/inputs.c check/batchnorm/reference.c
  check/buffer.c check/elements.c check/products.c check/reference.c check/reference_conv.c
  check/reference_elementwise.c check/reference_gemm.c check/trial.c check/values.c
  check/verify.c
  io/save.c $<TARGET_OBJECTS:kiln_readers>
  selftest/batchnorm.c selftest/conv.c selftest/elementwise.c selftest/examine.c selftest/gemm.c
  selftest/layer.c selftest/shelf.c selftest/suite.c selftest/word.c)
target_include_directories(kiln_tools PUBLIC .)
target_link_libraries(kiln_tools PUBLIC kiln m PRIVATE OpenMP::OpenMP_C)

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
  commands/devices.c commands/explain.c commands/layout.c commands/list.c commands/merge.c
  commands/profile.c commands/report.c commands/run.c commands/selftest.c commands/shared.c
  commands/sweep.c commands/tune.c commands/workload.c
  io/choice.c io/display.c io/grid.c
  measure/benchmark.c measure/retime.c
  report/csv.c report/html.c report/reports.c report/result.c
  selftest/campaign.c selftest/child.c selftest/report.c selftest/subject.c)
add_executable(kiln::command ALIAS kiln_command)
target_include_directories(kiln_command PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_command PRIVATE kiln_tools PkgConfig::KILN_JANSSON)
