if(NOT kiln_has_cpu OR KILN_CHECKED)
  return()
endif()

# Two programs that load Kiln themselves: one with no OpenMP, and one that has used its own.
find_package(OpenMP REQUIRED COMPONENTS C)
foreach(host plain_host openmp_host)
  add_executable(${host} loader.c)
  add_dependencies(${host} kiln)
  target_include_directories(${host} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${host} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(openmp_host PRIVATE OpenMP::OpenMP_C)
