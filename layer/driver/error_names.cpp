#include "driver/error_names.h"

#include "support/text.h"

namespace clsan {

std::string ErrorName(cl_int error) {
#define X(name) std::pair<cl_int, const char*>(CL_##name, "CL_" #name)
  constexpr std::pair<cl_int, const char*> kNames[] = {X(DEVICE_NOT_AVAILABLE),
                                                       X(COMPILER_NOT_AVAILABLE),
                                                       X(MEM_OBJECT_ALLOCATION_FAILURE),
                                                       X(OUT_OF_RESOURCES),
                                                       X(OUT_OF_HOST_MEMORY),
                                                       X(MEM_COPY_OVERLAP),
                                                       X(IMAGE_FORMAT_MISMATCH),
                                                       X(IMAGE_FORMAT_NOT_SUPPORTED),
                                                       X(BUILD_PROGRAM_FAILURE),
                                                       X(MAP_FAILURE),
                                                       X(MISALIGNED_SUB_BUFFER_OFFSET),
                                                       X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                                                       X(COMPILE_PROGRAM_FAILURE),
                                                       X(LINKER_NOT_AVAILABLE),
                                                       X(LINK_PROGRAM_FAILURE),
                                                       X(INVALID_VALUE),
                                                       X(INVALID_DEVICE),
                                                       X(INVALID_CONTEXT),
                                                       X(INVALID_COMMAND_QUEUE),
                                                       X(INVALID_HOST_PTR),
                                                       X(INVALID_MEM_OBJECT),
                                                       X(INVALID_IMAGE_SIZE),
                                                       X(INVALID_SAMPLER),
                                                       X(INVALID_BINARY),
                                                       X(INVALID_BUILD_OPTIONS),
                                                       X(INVALID_PROGRAM),
                                                       X(INVALID_PROGRAM_EXECUTABLE),
                                                       X(INVALID_KERNEL),
                                                       X(INVALID_ARG_INDEX),
                                                       X(INVALID_ARG_VALUE),
                                                       X(INVALID_ARG_SIZE),
                                                       X(INVALID_KERNEL_ARGS),
                                                       X(INVALID_WORK_DIMENSION),
                                                       X(INVALID_WORK_GROUP_SIZE),
                                                       X(INVALID_WORK_ITEM_SIZE),
                                                       X(INVALID_GLOBAL_OFFSET),
                                                       X(INVALID_EVENT_WAIT_LIST),
                                                       X(INVALID_EVENT),
                                                       X(INVALID_OPERATION),
                                                       X(INVALID_GL_OBJECT),
                                                       X(INVALID_MIP_LEVEL),
                                                       X(INVALID_GLOBAL_WORK_SIZE),
                                                       X(INVALID_COMPILER_OPTIONS),
                                                       X(INVALID_LINKER_OPTIONS),
                                                       X(INVALID_DEVICE_QUEUE),
                                                       X(MAX_SIZE_RESTRICTION_EXCEEDED)};
#undef X
  for (const auto& [code, name] : kNames) {
    if (code == error) return name;
  }
  return Cat("error ", error);
}

}  // namespace clsan
