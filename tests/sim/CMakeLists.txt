add_library(kiln_simulator OBJECT fibre.c sim.c)
set_target_properties(kiln_simulator PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kiln_simulator PUBLIC ..
  PRIVATE "${PROJECT_SOURCE_DIR}/tools" "${PROJECT_SOURCE_DIR}/include")
# Frames must stay on their fibre's own stack.
target_compile_options(kiln_simulator PUBLIC -fsanitize-address-use-after-return=never)

add_library(kiln_stand_in_hip SHARED hip.c)
set_target_properties(kiln_stand_in_hip PROPERTIES
  OUTPUT_NAME amdhip64 SOVERSION 7 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(kiln_stand_in_hip PRIVATE TWINS_FOLDER="${KILN_GENERATED}/twins")
target_link_libraries(kiln_stand_in_hip PRIVATE kiln_simulator Threads::Threads ${CMAKE_DL_LIBS})
# Its handles have types, where the library passes void pointers.
target_compile_options(kiln_stand_in_hip PRIVATE -fno-sanitize=function)
