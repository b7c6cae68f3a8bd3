# One test for each of pytest's files. KILN_PYTEST is a Python that has pytest and PyTorch.
set(KILN_PYTEST "" CACHE FILEPATH "The Python for the tests of the package. Empty: they are left out")
if(NOT KILN_BINDING OR NOT KILN_PYTEST OR NOT kiln_has_cpu OR NOT kiln_has_every_function)
  return()
endif()

set(test_labels slow)
file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name ${file})
  kiln_add_test(python/${name} "${KILN_PYTEST}" -B -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_property(TEST python/${name} APPEND PROPERTY ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    "TORCHINDUCTOR_CACHE_DIR=${PROJECT_BINARY_DIR}/inductor" JAX_PLATFORMS=cpu TORCHINDUCTOR_COMPILE_THREADS=1)
endforeach()
