cmake_minimum_required(VERSION 3.20)
project(clsan VERSION 0.1.0 DESCRIPTION "A sanitizer for unmodified OpenCL programs" LANGUAGES C CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(CLSAN_WERROR "Treat compiler warnings as errors" OFF)
option(CLSAN_PORTABLE "In a conda environment, install with copies of all that is needed but glibc" OFF)
set(CLSAN_SANITIZE "" CACHE STRING "Build clsan itself with -fsanitize=THIS")
if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra $<$<BOOL:${CLSAN_WERROR}>:-Werror>)

if(CLSAN_SANITIZE)
  add_compile_options(-fsanitize=${CLSAN_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CLSAN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(PkgConfig REQUIRED)
# Only their headers are used here. The libraries are opened at run time: see layer/support/dependency.h.
pkg_check_modules(LIBDW REQUIRED libdw)
pkg_check_modules(LIBUNWIND REQUIRED libunwind)

add_library(clsan_opencl_headers INTERFACE)
target_include_directories(clsan_opencl_headers SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(clsan_opencl_headers INTERFACE
  CL_TARGET_OPENCL_VERSION=300
  CL_ENABLE_BETA_EXTENSIONS
  CL_USE_DEPRECATED_OPENCL_1_0_APIS
  CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_USE_DEPRECATED_OPENCL_1_2_APIS
  CL_USE_DEPRECATED_OPENCL_2_0_APIS
  CL_USE_DEPRECATED_OPENCL_2_1_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS)

add_library(clsan_client INTERFACE)
target_include_directories(clsan_client INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(clsan_client INTERFACE ${CMAKE_DL_LIBS})
set_target_properties(clsan_client PROPERTIES EXPORT_NAME client)
add_library(clsan::client ALIAS clsan_client)
install(DIRECTORY include/clsan DESTINATION include)

if(CLSAN_PORTABLE)
  set(bundle_prefix clsan_bundled_)
endif()

add_subdirectory(layer)
add_subdirectory(tools)

if(is_top_level)
  add_subdirectory(tools/packaging)
  include(CTest)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
endif()
