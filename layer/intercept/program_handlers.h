#pragma once

#include "intercept/lifetime_handlers.h"

// Programs and kernels.
namespace clsan {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

// Forwards a build, with the callback and its data that it should be given.
cl_int RunBuild(Program* program, BuildCallback callback, void* data,
                FunctionRef<cl_int(BuildCallback, void*)> forward);

namespace handlers {

cl_program CreateProgram(auto& call, auto... /*arguments*/) {
  return Create(call, [](auto) { return std::make_shared<Program>(); });
}

cl_program CreateProgramWithSource(CLSAN_CALL(clCreateProgramWithSource)& call, cl_context, cl_uint count,
                                   const char** strings, const size_t* lengths, cl_int*);

template <class Typed>
cl_int BuildProgram(Typed& call, cl_program handle, auto... /*rest*/) {
  auto& callback = std::get<Typed::kCount - 2>(call.arguments);
  auto& data = std::get<Typed::kCount - 1>(call.arguments);
  return RunBuild(call.template Find<Program>(handle), callback, data, [&](BuildCallback wrapper, void* wrapped) {
    callback = wrapper;
    data = wrapped;
    return call.Forward();
  });
}

cl_program LinkProgram(CLSAN_CALL(clLinkProgram)& call, cl_context context, cl_uint, const cl_device_id*, const char*,
                       cl_uint, const cl_program*, BuildCallback callback, void* data, cl_int*);
cl_int GetProgramInfo(CLSAN_CALL(clGetProgramInfo)& call, cl_program handle, cl_program_info name, size_t, void*,
                      size_t*);

cl_int GetKernelInfo(CLSAN_CALL(clGetKernelInfo)& call, cl_kernel handle, cl_kernel_info name, size_t, void*, size_t*);
cl_kernel CreateKernel(CLSAN_CALL(clCreateKernel)& call, cl_program program, const char* name, cl_int*);
cl_int CreateKernelsInProgram(CLSAN_CALL(clCreateKernelsInProgram)& call, cl_program program, cl_uint room,
                              cl_kernel* kernels, cl_uint* count);
cl_kernel CloneKernel(CLSAN_CALL(clCloneKernel)& call, cl_kernel original, cl_int*);

}  // namespace handlers
}  // namespace clsan
