# The part of the rewriter that takes SPIR-V. Its checks are compiled to SPIR-V by the build.
option(CLSAN_SPIRV "Check kernels from SPIR-V, if the tools for that are installed" ON)
if(NOT CLSAN_SPIRV)
  return()
endif()
find_library(CLSAN_SPIRV_TOOLS SPIRV-Tools)
find_path(CLSAN_SPIRV_TOOLS_INCLUDE spirv-tools/libspirv.hpp)
find_path(CLSAN_SPIRV_HEADERS spirv/unified1/spirv.hpp)
find_program(CLSAN_SPIRV_CLANG clang-15)
cmake_path(GET CLSAN_SPIRV_CLANG PARENT_PATH beside_clang)
find_program(CLSAN_SPIRV_OPTIMIZER opt-15)
find_program(CLSAN_SPIRV_OPTIMIZER opt PATHS ${beside_clang} NO_DEFAULT_PATH)  # conda-forge's has no number.
find_program(CLSAN_SPIRV_TRANSLATOR llvm-spirv-15)
if(NOT (CLSAN_SPIRV_TOOLS AND CLSAN_SPIRV_TOOLS_INCLUDE AND CLSAN_SPIRV_HEADERS AND CLSAN_SPIRV_CLANG
        AND CLSAN_SPIRV_OPTIMIZER AND CLSAN_SPIRV_TRANSLATOR))
  message(WARNING "--kernel-checks will not take SPIR-V. That needs spirv-tools, spirv-headers, clang-15, "
                  "llvm-15 and llvm-spirv-15. -DCLSAN_SPIRV=OFF silences this.")
  return()
endif()

# The full optimizer makes integers of widths that SPIR-V lacks.
set(passes "always-inline,function(lower-expect,sroa,lower-constant-intrinsics,early-cse,simplifycfg,adce)")
file(GLOB emitters ../emitters/*.cl)
function(compile_checks name detectors)
  add_custom_command(OUTPUT ${name}.inc VERBATIM
    DEPENDS checks.cl as_bytes.cmake ${emitters} ${PROJECT_SOURCE_DIR}/layer/checks/kernels/fault_buffer_layout.h
    COMMAND ${CLSAN_SPIRV_CLANG} -target spir64 -cl-std=CL3.0 -O1 -w -Xclang -no-opaque-pointers -Xclang -disable-llvm-passes
      -Xclang -cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue
      -D__CLSAN_DETECTS=${detectors} -D__CLSAN_GROUP_SPACE=__global -I ${PROJECT_SOURCE_DIR}/layer
      -I ${CMAKE_CURRENT_SOURCE_DIR}/.. -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/checks.cl -o ${name}.bc
    COMMAND ${CLSAN_SPIRV_OPTIMIZER} -passes=${passes} ${name}.bc -o ${name}.bc
    COMMAND ${CLSAN_SPIRV_TRANSLATOR} --spirv-max-version=1.0 ${name}.bc -o ${name}.spv
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/as_bytes.cmake)
endfunction()
compile_checks(checks_plain 0)
compile_checks(checks_with_detectors 5) # Races and NaNs.
add_custom_target(clsan_spirv_checks DEPENDS checks_plain.inc checks_with_detectors.inc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clsan_spirv STATIC ${sources})
add_dependencies(clsan_spirv clsan_spirv_checks)
set_target_properties(clsan_spirv PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)
target_include_directories(clsan_spirv PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(clsan_spirv SYSTEM PRIVATE ${CLSAN_SPIRV_TOOLS_INCLUDE} ${CLSAN_SPIRV_HEADERS})
target_link_libraries(clsan_spirv PRIVATE clsan_protocol ${CLSAN_SPIRV_TOOLS})
# GCC takes an empty optional's value for a use of it.
target_compile_options(clsan_spirv PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
target_compile_definitions(clsan_spirv INTERFACE CLSAN_TAKES_SPIRV)
target_link_libraries(clsan_rewriter PRIVATE clsan_spirv)
