find_package(GTest REQUIRED)
include(GoogleTest)
set(CLSAN_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that has pytest and PyOpenCL")

# The tests find everything relative to themselves, so bin/, lib/ and tests/ of a build can be copied to another machine.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
include_directories(.)
# Optimizing tests costs more time than it saves, and a tail call would drop a frame that a scenario expects.
add_compile_options(-O0)

file(GLOB data_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} data/*)
foreach(file IN LISTS data_files)
  configure_file(${file} ${file} COPYONLY)
endforeach()

configure_file(${PROJECT_SOURCE_DIR}/docs/report.schema.json data/report.schema.json COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/tools/shell/completion.bash data/completion.bash COPYONLY)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(clsan_test_support STATIC ${support_sources})
target_compile_definitions(clsan_test_support PRIVATE CLSAN_PYTHON="${CLSAN_PYTHON}")
target_link_libraries(clsan_test_support PUBLIC GTest::gtest_main PRIVATE util)

foreach(name failing_layer fake_driver plugin vendor_layer)
  add_library(${name} MODULE helpers/${name}.cpp)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
add_library(other_plugin MODULE helpers/plugin.cpp)
set_target_properties(other_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_definitions(other_plugin PRIVATE MakePluginBuffer=MakeOtherBuffer)
target_link_libraries(other_plugin PRIVATE OpenCL::OpenCL)
target_link_libraries(plugin PRIVATE OpenCL::OpenCL)
foreach(name lazy_wrapper lazy_variables)
  add_library(${name} MODULE helpers/lazy_wrapper.c)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
target_compile_definitions(lazy_variables PRIVATE VARIABLES)
add_executable(loads_wrapper helpers/loads_wrapper.c)
add_executable(opens_opencl helpers/opens_opencl.c)
add_executable(opens_opencl_asan helpers/opens_opencl.c)
target_compile_options(opens_opencl_asan PRIVATE -fno-sanitize=all -fsanitize=address)
target_link_options(opens_opencl_asan PRIVATE -fno-sanitize=all -fsanitize=address)
target_include_directories(failing_layer PRIVATE ../layer)
set(helpers failing_layer fake_driver plugin other_plugin vendor_layer lazy_wrapper lazy_variables loads_wrapper
  opens_opencl opens_opencl_asan)
foreach(helper IN LISTS helpers)
  target_compile_options(${helper} PRIVATE -g)
  target_link_libraries(${helper} PRIVATE clsan_client clsan_opencl_headers ${CMAKE_DL_LIBS})
endforeach()

add_library(clsan_harness STATIC scenarios/harness/app.cpp scenarios/harness/scenario.cpp)
target_compile_options(clsan_harness PUBLIC -g)
target_link_libraries(clsan_harness PUBLIC
  clsan_client clsan_opencl_headers OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})

foreach(name loses_output moves_stderr random_kernels random_program random_races run_kernels soak service
    googletest_suite page_subjects)
  add_executable(${name} helpers/${name}.cpp)
  target_link_libraries(${name} PRIVATE clsan_harness)
  list(APPEND helpers ${name})
endforeach()

target_sources(service PRIVATE scenarios/harness/clock.cpp)
target_sources(page_subjects PRIVATE scenarios/harness/clock.cpp)
target_link_libraries(googletest_suite PRIVATE GTest::gtest_main)

foreach(name workloads kernels scaling)
  add_executable(clsan_${name} benchmark/${name}.cpp)
  target_compile_options(clsan_${name} PRIVATE -O2)
  target_link_libraries(clsan_${name} PRIVATE clsan_harness)
endforeach()

# Linked twice: into the program that runs the scenarios, and into the tests, which only read their expectations.
file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.cpp scenarios/harness/clock.cpp)
add_library(clsan_scenario_list OBJECT ${scenario_sources})
target_link_libraries(clsan_scenario_list PUBLIC clsan_harness)

add_executable(clsan_scenarios scenarios/harness/main.cpp)
target_link_libraries(clsan_scenarios PRIVATE clsan_scenario_list)
add_custom_command(TARGET clsan_scenarios POST_BUILD
  COMMAND ${CMAKE_STRIP} -o $<TARGET_FILE:clsan_scenarios>_stripped $<TARGET_FILE:clsan_scenarios>)

file(GLOB end_to_end_sources CONFIGURE_DEPENDS end_to_end/*.cpp)
add_executable(clsan_end_to_end_tests ${end_to_end_sources})
target_compile_definitions(clsan_end_to_end_tests PRIVATE CLSAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(clsan_end_to_end_tests PRIVATE clsan_scenario_list clsan_test_support nlohmann_json::nlohmann_json)
add_dependencies(clsan_end_to_end_tests clsan clsan_scenarios ${helpers})
gtest_discover_tests(clsan_end_to_end_tests DISCOVERY_TIMEOUT 60
  PROPERTIES LABELS end_to_end TIMEOUT 300 ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)

if(NOT CLSAN_SANITIZE)
  set(CLSAN_PACKAGE_KINDS deb archive CACHE STRING "Those that the tests make and try")
  add_test(NAME Packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/run ${PROJECT_BINARY_DIR} ${CLSAN_PACKAGE_KINDS})
  add_test(NAME Page COMMAND ${CLSAN_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/page)
  set_tests_properties(Page PROPERTIES TIMEOUT 900 COST 100
    ENVIRONMENT "CLSAN_BUILD=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(clsan_unit_tests ${unit_sources})
target_link_libraries(clsan_unit_tests PRIVATE clsan_checks clsan_test_support)
add_dependencies(clsan_unit_tests clsan_layer)
gtest_discover_tests(clsan_unit_tests DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit TIMEOUT 60)
if(NOT CLSAN_SANITIZE)
  add_test(NAME HiddenChildUnderValgrind
    COMMAND valgrind --quiet --tool=none $<TARGET_FILE:clsan_unit_tests> --gtest_filter=HiddenChild.*)
  set_tests_properties(HiddenChildUnderValgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests" TIMEOUT 60)
endif()

# Compiled in every build, so that they stay in step. `tools/dev fuzz` links and runs them.
foreach(name options recording suppressions)
  if(CLSAN_FUZZ)
    add_executable(fuzz_${name} fuzz/${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz/${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE clsan_viewer)
endforeach()
