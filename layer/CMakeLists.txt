# What the library and the clsan command share. It knows nothing of OpenCL calls.
add_library(clsan_report STATIC
  report/blame.cpp
  report/finding.cpp
  report/fingerprint.cpp
  report/growth.cpp
  report/hints.cpp
  report/recording.cpp
  report/report.cpp
  report/suppressions.cpp
  report/symbolizer.cpp
  report/text_format.cpp
  runtime/options.cpp
  support/files.cpp
  support/text.cpp)
target_include_directories(clsan_report PUBLIC .)
target_include_directories(clsan_report SYSTEM PRIVATE ${LIBDW_INCLUDE_DIRS})
target_compile_definitions(clsan_report PUBLIC CLSAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(clsan_report PUBLIC ${CMAKE_DL_LIBS} PRIVATE nlohmann_json::nlohmann_json)

# What the library and the rewriter share.
add_library(clsan_protocol STATIC kernel_checks/protocol.cpp)
target_link_libraries(clsan_protocol PUBLIC clsan_report PRIVATE nlohmann_json::nlohmann_json)

# The ledger and the checks. They build, and are tested, without the interception.
add_library(clsan_checks STATIC
  driver/families.cpp
  driver/probe.cpp
  driver/profile.cpp
  guards/command_checks.cpp
  guards/early_arming.cpp
  guards/errand.cpp
  guards/guard.cpp
  guards/image_copies.cpp
  guards/inspections.cpp
  guards/padding.cpp
  guards/pattern.cpp
  guards/schedule.cpp
  guards/screener.cpp
  guards/siblings.cpp
  guards/stand_in.cpp
  guards/verdict.cpp
  host/bounds.cpp
  host/lent_ranges.cpp
  host/loans.cpp
  host/maps.cpp
  host/snapshot.cpp
  host/uninitialized.cpp
  kernel_checks/build_options.cpp
  kernel_checks/coverage.cpp
  kernel_checks/driver_macros.cpp
  kernel_checks/faults.cpp
  kernel_checks/logbook.cpp
  kernel_checks/rewriter_process.cpp
  kernel_checks/twin_kernel.cpp
  kernel_checks/twin_program.cpp
  objects/allocations.cpp
  objects/call.cpp
  objects/census.cpp
  objects/damage.cpp
  objects/device_limits.cpp
  objects/handle_table.cpp
  objects/kernel_info.cpp
  objects/kernel_reads.cpp
  objects/leaks.cpp
  objects/ledger.cpp
  objects/misuse.cpp
  objects/object.cpp
  objects/quarantine.cpp
  objects/readbacks.cpp
  objects/records.cpp
  objects/stranded.cpp
  objects/submission.cpp
  ordering/timeline.cpp
  runtime/driver.cpp
  runtime/journal.cpp
  runtime/lock.cpp
  runtime/recording_file.cpp
  runtime/sampling.cpp
  runtime/settings.cpp
  runtime/standard_error.cpp
  runtime/unchecked.cpp
  stacks/module_map.cpp
  stacks/python_stack.cpp
  stacks/stack_cache.cpp
  stacks/stacks.cpp
  support/own_stack.cpp)
target_include_directories(clsan_checks SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIRS})
target_link_libraries(clsan_checks PUBLIC clsan_protocol clsan_opencl_headers Threads::Threads)

add_library(clsan_layer SHARED
  intercept/argument_handlers.cpp
  intercept/client_adapter.cpp
  intercept/command.cpp
  intercept/command_buffer_handlers.cpp
  intercept/command_handlers.cpp
  intercept/context_handlers.cpp
  intercept/entries.cpp
  intercept/event_handlers.cpp
  intercept/extensions.cpp
  intercept/fault_injection.cpp
  intercept/heap_adapter.cpp
  intercept/layer_adapter.cpp
  intercept/lifetime_handlers.cpp
  intercept/loader.cpp
  intercept/map_handlers.cpp
  intercept/memory_handlers.cpp
  intercept/pointer_handlers.cpp
  intercept/preload_adapter.cpp
  intercept/process.cpp
  intercept/program_handlers.cpp
  intercept/redirection_adapter.cpp
  intercept/transfer.cpp
  intercept/unknown_functions.cpp)
if(CLSAN_SANITIZE)
  # A sanitizer's runtime calls these C functions before it has started.
  set_source_files_properties(intercept/heap_adapter.cpp intercept/preload_adapter.cpp intercept/redirection_adapter.cpp
    PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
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
