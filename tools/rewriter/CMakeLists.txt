# Clang's own CMake package needs every one of its tools installed, so the three files are looked for one by one.
set(CLSAN_CLANG_ROOT /usr/lib/llvm-15 CACHE PATH "Where Clang 15's lib and include folders are")
find_path(CLSAN_CLANG_INCLUDE clang/AST/ASTContext.h PATHS ${CLSAN_CLANG_ROOT}/include NO_DEFAULT_PATH)
find_library(CLSAN_CLANG_LIBRARY libclang-cpp.so.15 HINTS ${CLSAN_CLANG_ROOT}/lib)
find_library(CLSAN_LLVM_LIBRARY LLVM-15 HINTS ${CLSAN_CLANG_ROOT}/lib)
file(GLOB language_header ${CLSAN_CLANG_ROOT}/lib/clang/15*/include/opencl-c-base.h)
if(NOT CLSAN_CLANG_INCLUDE OR NOT CLSAN_CLANG_LIBRARY OR NOT CLSAN_LLVM_LIBRARY OR NOT language_header
   OR NOT EXISTS ${CLSAN_CLANG_INCLUDE}/llvm/Support/SHA256.h)
  message(WARNING "No Clang 15 under CLSAN_CLANG_ROOT, so --kernel-checks will not work. "
                  "On Debian, install libclang-15-dev, libclang-cpp15-dev and llvm-15-dev.")
  return()
endif()

list(GET language_header 0 language_header)
set(layout ${PROJECT_SOURCE_DIR}/layer/checks/kernels/fault_buffer_layout.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.cl ${layout})
file(READ prelude.cl PRELUDE)
file(READ ${layout} LAYOUT)
string(REPLACE "#pragma once" "" LAYOUT "${LAYOUT}")
file(READ ${language_header} HEADER)
file(CONFIGURE OUTPUT generated/embedded_sources.h @ONLY CONTENT [[#pragma once
inline constexpr const char* kPrelude = R"source(@PRELUDE@)source";
inline constexpr const char* kFaultBufferLayout = R"source(@LAYOUT@)source";
inline constexpr const char* kLanguageHeader = R"source(@HEADER@)source";
]])

add_executable(clsan_rewriter
  accesses.cpp
  builtins.cpp
  calls.cpp
  frontend.cpp
  functions.cpp
  joins.cpp
  main.cpp
  origins.cpp
  place.cpp
  preprocess.cpp
  rewrite.cpp
  source_text.cpp
  survey.cpp
  types.cpp)
target_include_directories(clsan_rewriter PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(clsan_rewriter SYSTEM PRIVATE ${CLSAN_CLANG_INCLUDE})
target_link_libraries(clsan_rewriter PRIVATE clsan_protocol ${CLSAN_CLANG_LIBRARY} ${CLSAN_LLVM_LIBRARY})
# The library looks for it here, in the build tree as in an installed one.
set_target_properties(clsan_rewriter PROPERTIES
  OUTPUT_NAME clsan-rewriter
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec
  INSTALL_RPATH_USE_LINK_PATH ON)
# An RPATH comes before the checked program's library path, which may lead to an older C++ runtime or another LLVM.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${runtime} runtime)
cmake_path(GET runtime PARENT_PATH runtime)
target_link_options(clsan_rewriter PRIVATE LINKER:--disable-new-dtags,-rpath,${runtime})
add_dependencies(clsan clsan_rewriter)
install(TARGETS clsan_rewriter RUNTIME DESTINATION libexec)
