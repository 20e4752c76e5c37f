add_executable(clsan
  clsan/checked_run.cpp
  clsan/child_process.cpp
  clsan/command_line.cpp
  clsan/launcher.cpp
  clsan/main.cpp
  clsan/sweep.cpp
  clsan/viewer.cpp)
target_link_libraries(clsan PRIVATE clsan_report CLI11::CLI11)
# The launcher looks for the library in ../lib, in the build tree as in an installed one.
set_target_properties(clsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(clsan clsan_layer)
install(TARGETS clsan RUNTIME DESTINATION bin)
