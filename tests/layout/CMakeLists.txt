if(NOT KILN_TEST_BUILD STREQUAL threads)
  add_subdirectory(kernels)
endif()
