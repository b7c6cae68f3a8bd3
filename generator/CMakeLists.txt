pkg_search_module(KILN_LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(KILN_YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# A kiln-gen that is made in `folder`, and finds the Lua, the algorithms and the specs in `root`
# once it stands in `home`.
function(kiln_add_generator target folder home root)
  file(RELATIVE_PATH way "${home}" "${root}")
  add_executable(${target} host.c type_table.c)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  # The expression keeps a build type's name out of the path.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME kiln-gen RUNTIME_OUTPUT_DIRECTORY "$<1:${folder}>")
  target_compile_definitions(${target} PRIVATE KILN_ROOT="${way}")
  target_link_libraries(${target} PRIVATE PkgConfig::KILN_LUA PkgConfig::KILN_YAML)
endfunction()

file(REAL_PATH "${PROJECT_BINARY_DIR}" binary)
file(REAL_PATH "${PROJECT_SOURCE_DIR}" source)
kiln_add_generator(kiln-gen "${PROJECT_BINARY_DIR}/bin" "${binary}/bin" "${source}")
if(KILN_INSTALL)
  kiln_add_generator(kiln_installed_gen "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_INSTALL_FULL_BINDIR}"
    "${CMAKE_INSTALL_FULL_DATADIR}/kiln")
endif()
