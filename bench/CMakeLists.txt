find_package(OpenMP REQUIRED COMPONENTS C)

# compare.py loads this.
add_library(kiln_ceiling MODULE ceiling.c)
target_link_libraries(kiln_ceiling PRIVATE OpenMP::OpenMP_C)

# And this, for --against. It links no Kiln, since it opens another build's.
add_library(kiln_other_build MODULE other_build.c)
target_include_directories(kiln_other_build PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kiln_other_build PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench_launch launch.c)
target_include_directories(bench_launch PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(bench_launch PRIVATE kiln_tools)

add_executable(bench_select select.c)
target_include_directories(bench_select PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(bench_select PRIVATE kiln_tools)

add_executable(bench_layout layout.c)
target_link_libraries(bench_layout PRIVATE kiln_layout_kernels)

# BatchNorm's and convolution's peer on the CPU, where Debian's libdnnl-dev is installed.
find_library(KILN_DNNL NAMES libdnnl.so.2)
find_path(KILN_DNNL_INCLUDE dnnl.h)
if(KILN_DNNL AND KILN_DNNL_INCLUDE)
  add_library(kiln_onednn MODULE onednn.c onednn_conv.c)
  target_include_directories(kiln_onednn SYSTEM PRIVATE "${KILN_DNNL_INCLUDE}")
  target_link_libraries(kiln_onednn PRIVATE "${KILN_DNNL}")
endif()

# GEMM's peers on the CPU, where libopenblas-openmp-dev is installed too.
pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET openblas)
if(TARGET kiln_onednn AND OPENBLAS_FOUND)
  add_library(kiln_sgemm MODULE sgemm.c)
  target_include_directories(kiln_sgemm SYSTEM PRIVATE "${KILN_DNNL_INCLUDE}")
  target_link_libraries(kiln_sgemm PRIVATE "${KILN_DNNL}" PkgConfig::OPENBLAS)
endif()
