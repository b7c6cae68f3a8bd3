find_package(OpenMP REQUIRED COMPONENTS C)

# compare.py loads this.
add_library(kiln_ceiling MODULE ceiling.c)
target_link_libraries(kiln_ceiling PRIVATE OpenMP::OpenMP_C)

add_executable(bench_launch launch.c)
target_include_directories(bench_launch PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(bench_launch PRIVATE kiln_tools)

add_executable(bench_layout layout.c)
target_link_libraries(bench_layout PRIVATE kiln_layout_kernels)
