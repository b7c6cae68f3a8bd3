add_executable(example_first first.c)
target_link_libraries(example_first PRIVATE kiln::kiln)
add_test(NAME examples/first COMMAND example_first)
set_tests_properties(examples/first PROPERTIES
  PASS_REGULAR_EXPRESSION "first pixel 0 40 80\n$" ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0)
