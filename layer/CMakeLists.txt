# What the library and the clsan command share. It knows nothing of OpenCL calls.
add_library(clsan_report STATIC
  report/blame.cpp
  report/causes.cpp
  report/finding.cpp
  report/fingerprint.cpp
  report/growth.cpp
  report/hints.cpp
  report/listing.cpp
  report/names.cpp
  report/process_names.cpp
  report/recording.cpp
  report/report.cpp
  report/stack_format.cpp
  report/suppressions.cpp
  report/symbolizer.cpp
  report/telling_frames.cpp
  report/text_format.cpp
  report/text_style.cpp
  options/options.cpp
  support/files.cpp
  support/installation.cpp
  support/text.cpp)
target_include_directories(clsan_report PUBLIC .)
# Only its headers: its shared libraries need the shared C++ runtime, and few distributions have static ones.
target_include_directories(clsan_report SYSTEM PUBLIC $<TARGET_PROPERTY:absl::config,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(clsan_report SYSTEM PRIVATE ${LIBDW_INCLUDE_DIRS})
target_compile_definitions(clsan_report PUBLIC CLSAN_VERSION="${PROJECT_VERSION}" CLSAN_BUNDLE_PREFIX="${bundle_prefix}")
target_link_libraries(clsan_report PUBLIC ${CMAKE_DL_LIBS} Threads::Threads PRIVATE nlohmann_json::nlohmann_json)

# What the library and the rewriter share.
add_library(clsan_protocol STATIC checks/kernels/protocol.cpp)
target_link_libraries(clsan_protocol PUBLIC clsan_report PRIVATE nlohmann_json::nlohmann_json)

# The core and the checks. They build, and are tested, without the interception.
file(GLOB_RECURSE check_sources CONFIGURE_DEPENDS checks/*.cpp core/*.cpp driver/*.cpp recorder/*.cpp stacks/*.cpp)
list(FILTER check_sources EXCLUDE REGEX "kernels/protocol.cpp$")
add_library(clsan_checks STATIC ${check_sources} options/settings.cpp support/own_stack.cpp
  support/hidden_child.cpp support/rows.cpp support/signal_chain.cpp support/slab.cpp)
# GCC takes the copy of an inlined vector's unused places for a use of them.
file(GLOB proof_sources CONFIGURE_DEPENDS checks/kernels/proof/*.cpp)
set_source_files_properties(${proof_sources} PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
target_include_directories(clsan_checks SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIRS})
target_link_libraries(clsan_checks PUBLIC clsan_protocol clsan_opencl_headers rt)  # rt has the timers, before glibc 2.34.

file(GLOB intercept_sources CONFIGURE_DEPENDS intercept/*.cpp)
add_library(clsan_layer SHARED ${intercept_sources})
if(CLSAN_SANITIZE)
  # A sanitizer's runtime calls these C functions before it has started.
  set_source_files_properties(intercept/heap_adapter.cpp intercept/preload_adapter.cpp intercept/redirection_adapter.cpp
    intercept/dlclose_adapter.cpp intercept/crash_adapter.cpp
    PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2" COMPILE_DEFINITIONS CLSAN_SANITIZED)
endif()
target_link_libraries(clsan_layer PRIVATE clsan_checks clsan_client)
# Its own hidden C++ runtime: a shared one would be loaded ahead of the newer copy that a program or driver brings.
target_link_options(clsan_layer PRIVATE
  -static-libstdc++
  LINKER:-z,nodelete,--gc-sections
  -Xlinker --version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(clsan_layer PROPERTIES
  OUTPUT_NAME clsan
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS clsan_layer LIBRARY DESTINATION lib)
