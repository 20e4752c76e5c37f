#pragma once

#include "intercept/lifetime_handlers.h"

// Programs and kernels.
namespace clsan {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

namespace handlers {

cl_program CreateProgram(auto& call, auto... /*arguments*/) {
  return Create(call, [](auto) { return MakeRef<Program>(); });
}

cl_program CreateProgramWithIl(auto& call, cl_context /*context*/, const void* il, size_t size, cl_int* /*error*/) {
  return Create(call, [&](auto) {
    auto program = MakeRef<Program>();
    if (il) program->digest = HashBytes(il, size);
    if (il) TellChecks<&Check::SpirvGiven>(*program, std::string_view(static_cast<const char*>(il), size));
    return program;
  });
}

cl_int Specialize(CLSAN_CALL(clSetProgramSpecializationConstant)& call, cl_program handle, cl_uint id, size_t size,
                  const void* value);

cl_program CreateProgramWithSource(CLSAN_CALL(clCreateProgramWithSource)& call, cl_context, cl_uint count,
                                   const char** strings, const size_t* lengths, cl_int*);

cl_program CreateProgramWithBinary(CLSAN_CALL(clCreateProgramWithBinary)& call, cl_context, cl_uint count,
                                   const cl_device_id* devices, const size_t* sizes, const unsigned char** binaries,
                                   cl_int*, cl_int*);
cl_int BuildProgram(CLSAN_CALL(clBuildProgram)& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                    const char* options, BuildCallback, void*);
cl_int CompileProgram(CLSAN_CALL(clCompileProgram)& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, cl_uint header_count, const cl_program* headers, const char** header_names,
                      BuildCallback, void*);
cl_program LinkProgram(CLSAN_CALL(clLinkProgram)& call, cl_context context, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                       void* data, cl_int*);
cl_int GetProgramInfo(CLSAN_CALL(clGetProgramInfo)& call, cl_program handle, cl_program_info name, size_t, void* value,
                      size_t*);

cl_int GetKernelInfo(CLSAN_CALL(clGetKernelInfo)& call, cl_kernel handle, cl_kernel_info name, size_t, void*, size_t*);
cl_kernel CreateKernel(CLSAN_CALL(clCreateKernel)& call, cl_program program, const char* name, cl_int*);
cl_int CreateKernelsInProgram(CLSAN_CALL(clCreateKernelsInProgram)& call, cl_program program, cl_uint room,
                              cl_kernel* kernels, cl_uint* count);
cl_kernel CloneKernel(CLSAN_CALL(clCloneKernel)& call, cl_kernel original, cl_int*);

}  // namespace handlers
}  // namespace clsan
