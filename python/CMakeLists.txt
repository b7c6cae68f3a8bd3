# The extension kiln._core. One module serves every Python from 3.11 on.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(kiln_python MODULE
  extension/arguments.c extension/arrays.c extension/catalogue.c extension/module.c
  extension/plans.c extension/problems.c extension/run.c)
target_compile_definitions(kiln_python PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_link_libraries(kiln_python PRIVATE kiln Python::Module)
set(package "${CMAKE_CURRENT_BINARY_DIR}/kiln")
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")

if(SKBUILD)
  # The package's folder is the prefix of a whole install, so packs can be built against it.
  install(TARGETS kiln_python DESTINATION .)
  # A wheel holds no links, so each name of the library would be a copy.
  set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN")
  # A machine with Python alone may lack these.
  install(RUNTIME_DEPENDENCY_SET kiln_libraries PRE_INCLUDE_REGEXES jansson yaml zstd PRE_EXCLUDE_REGEXES .)
  return()
endif()

# With PYTHONPATH=build/python, the sources are used where they are.
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS kiln/*.py kiln/ops kiln/torch)
foreach(path IN LISTS sources ITEMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK "${path}" "${package}/${name}" SYMBOLIC)
endforeach()
set(metadata "kiln_kernels-${PROJECT_VERSION}.dist-info")
file(CONFIGURE OUTPUT ${metadata}/METADATA CONTENT "Name: kiln-kernels\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${metadata}/entry_points.txt
  CONTENT "[torch_dynamo_backends]\nkiln = kiln.torch.backend:compile_graph\n")
