# The page's sources become one string. As a script loads it may use only the first two.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/clsan/page)
file(GLOB STYLE_files CONFIGURE_DEPENDS ${page}/*.css)
file(GLOB SCRIPT_files CONFIGURE_DEPENDS ${page}/*.js)
list(FILTER SCRIPT_files EXCLUDE REGEX "/(elements|data|main)[.]js$")
set(SCRIPT_files ${page}/elements.js ${page}/data.js ${SCRIPT_files} ${page}/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page}/page.html ${STYLE_files} ${SCRIPT_files})
foreach(part STYLE SCRIPT)
  set(${part} "")
  foreach(file IN LISTS ${part}_files)
    file(READ ${file} text)
    string(APPEND ${part} "${text}")
  endforeach()
endforeach()
file(READ ${page}/page.html template)
string(CONFIGURE "${template}" PAGE @ONLY)
file(CONFIGURE OUTPUT generated/page_template.h @ONLY
  CONTENT "#pragma once\ninline constexpr const char* kPageTemplate = R\"page(@PAGE@)page\";\n")

add_library(clsan_viewer STATIC
  clsan/baseline.cpp
  clsan/html_format.cpp
  clsan/json_format.cpp
  clsan/junit_format.cpp
  clsan/live_chart.cpp
  clsan/memcheck_format.cpp
  clsan/recheck.cpp
  clsan/sarif_format.cpp
  clsan/selection.cpp
  clsan/snapshot_comparison.cpp
  clsan/source_lines.cpp
  clsan/viewer.cpp)
target_include_directories(clsan_viewer PUBLIC clsan PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(clsan_viewer PUBLIC clsan_report nlohmann_json::nlohmann_json)

add_executable(clsan
  clsan/checked_run.cpp
  clsan/child_process.cpp
  clsan/command_line.cpp
  clsan/doctor.cpp
  clsan/launcher.cpp
  clsan/live_process.cpp
  clsan/main.cpp
  clsan/snapshot.cpp
  clsan/sweep.cpp
  clsan/transparency.cpp
  clsan/watch.cpp
  clsan/watch_sources.cpp)
target_link_libraries(clsan PRIVATE clsan_viewer clsan_opencl_headers CLI11::CLI11)
# The launcher looks for the library in ../lib, in the build tree as in an installed one.
set_target_properties(clsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(clsan clsan_layer)
# It runs in the checked program's environment, whose library path may lead to an older C++ runtime.
target_link_options(clsan PRIVATE -static-libstdc++)
add_executable(clsan::clsan ALIAS clsan)
include(cmake/clsan-functions.cmake)

add_custom_command(OUTPUT clsan.1 DEPENDS clsan shell/clsan.1.in shell/manual.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DCLSAN=$<TARGET_FILE:clsan> "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
    -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/shell/manual.cmake)
add_custom_target(clsan_manual ALL DEPENDS clsan.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clsan.1 DESTINATION share/man/man1)
install(FILES shell/completion.bash DESTINATION share/bash-completion/completions RENAME clsan)

configure_file(pytest/pytest_clsan.py ${PROJECT_BINARY_DIR}/share/clsan/python/pytest_clsan.py COPYONLY)
install(FILES pytest/pytest_clsan.py DESTINATION share/clsan/python)

add_subdirectory(rewriter)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(clsan-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS clsan clsan_client EXPORT clsan-targets RUNTIME DESTINATION bin INCLUDES DESTINATION include)
install(EXPORT clsan-targets NAMESPACE clsan:: DESTINATION lib/cmake/clsan)
install(FILES cmake/clsan-config.cmake cmake/clsan-functions.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/clsan-config-version.cmake DESTINATION lib/cmake/clsan)
install(FILES ${PROJECT_SOURCE_DIR}/docs/report.schema.json DESTINATION share/clsan)
