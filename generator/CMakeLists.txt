pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_executable(kiln-gen host.c)
target_compile_definitions(kiln-gen PRIVATE KILN_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(kiln-gen PRIVATE PkgConfig::LUA PkgConfig::YAML)
