# Targets: clsan::clsan, the command; clsan::client, the header <clsan/clsan.h>.
include(${CMAKE_CURRENT_LIST_DIR}/clsan-targets.cmake)

# clsan_add_test(NAME name [OPTIONS flags...] [WORKING_DIRECTORY folder] COMMAND program args...)
# Like add_test, but the test runs under clsan and fails on an error.
function(clsan_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "OPTIONS;COMMAND")
  if(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND OR DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: clsan_add_test(NAME name [OPTIONS flags...] [WORKING_DIRECTORY folder] COMMAND program args...)")
  endif()
  list(GET test_COMMAND 0 program)
  if(TARGET ${program})
    string(REGEX REPLACE "^[^;]+(.*)" "$<TARGET_FILE:${program}>\\1" test_COMMAND "${test_COMMAND}")
  endif()
  if(NOT DEFINED test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  add_test(NAME ${test_NAME} WORKING_DIRECTORY ${test_WORKING_DIRECTORY}
    COMMAND clsan::clsan ${test_OPTIONS} -- ${test_COMMAND})
endfunction()

# clsan_use_for_memcheck([flags...])
# Makes `ctest -T memcheck` run every test under clsan and count its errors. Call it before include(CTest).
function(clsan_use_for_memcheck)
  get_target_property(command clsan::clsan LOCATION)
  # With no options at all, CTest would pass those of the tool whose log format this is.
  string(JOIN " " options --color never ${ARGN})
  set(MEMORYCHECK_COMMAND ${command} PARENT_SCOPE)
  set(MEMORYCHECK_TYPE CudaSanitizer PARENT_SCOPE)
  set(MEMORYCHECK_COMMAND_OPTIONS ${options} PARENT_SCOPE)
endfunction()
