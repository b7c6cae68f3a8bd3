# The install and its packages. Nothing in them holds an absolute path, so they can be moved.
include(CMakePackageConfigHelpers)
set(data "${CMAKE_INSTALL_DATADIR}/kiln")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/kiln")
set(staged "${PROJECT_BINARY_DIR}/package")

file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(kiln_command PROPERTIES EXPORT_NAME command INSTALL_RPATH "$ORIGIN/${to_libraries}")
if(SKBUILD)
  set(in_a_wheel RUNTIME_DEPENDENCY_SET kiln_libraries LIBRARY NAMELINK_SKIP)
endif()
install(TARGETS kiln kiln_check kiln_command EXPORT kiln ${in_a_wheel}
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/kiln TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/kiln")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/kiln"
  REGEX "/examples/(.*/)?(build|__pycache__)$" EXCLUDE)

# What kiln_add_pack builds from.
install(TARGETS kiln_installed_gen)
install(DIRECTORY generator DESTINATION "${data}" FILES_MATCHING PATTERN *.lua)
install(DIRECTORY instances specs DESTINATION "${data}")
set(count 0)
foreach(folder IN LISTS KILN_EXTRA_FOLDERS)
  # After Kiln's own in the order of names, as they were in the build.
  math(EXPR count "${count} + 1")
  install(DIRECTORY "${folder}/" DESTINATION "${data}/specs/~extra${count}"
    FILES_MATCHING REGEX "\\.[yY][aA]?[mM][lL]$")
endforeach()
install(FILES runtime/packs/entry.c DESTINATION "${data}/runtime/packs")
install(FILES "${KILN_GENERATED}/spec.schema.json" DESTINATION "${data}")

configure_package_config_file(cmake/kiln-config.cmake.in "${staged}/kiln-config.cmake"
  INSTALL_DESTINATION "${package}" PATH_VARS data CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file("${staged}/kiln-config-version.cmake" COMPATIBILITY SameMajorVersion)
install(EXPORT kiln NAMESPACE kiln:: FILE kiln-targets.cmake DESTINATION "${package}")
install(FILES "${staged}/kiln-config.cmake" "${staged}/kiln-config-version.cmake"
  cmake/instances.cmake cmake/pack.cmake cmake/rules.ninja.in DESTINATION "${package}")

file(RELATIVE_PATH to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH headers "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
configure_file(cmake/kiln.pc.in "${staged}/kiln.pc" @ONLY)
install(FILES "${staged}/kiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "Kiln's developers" CACHE STRING "Who answers for the package")
  set(CPACK_PACKAGE_VENDOR Kiln)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, lld-22, llvm-22, ninja-build, zstd")
  include(CPack)
endif()
