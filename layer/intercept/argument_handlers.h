#pragma once

#include "intercept/invocation.h"
#include "objects/submission.h"

namespace clsan {

// What is bound to a kernel.

// Fills in `launch` and adds the memory that it can reach. Reports an argument that has been released, and returns
// false.
bool BindArguments(Call& call, const Kernel& kernel, Launch& launch, std::pmr::vector<Access>& accesses);

namespace handlers {

cl_int SetKernelArg(CLSAN_CALL(clSetKernelArg)& call, cl_kernel handle, cl_uint index, size_t size, const void* value);
cl_int SetKernelArgPointer(CLSAN_CALL(clSetKernelArgSVMPointer)& call, cl_kernel handle, cl_uint index,
                           const void* pointer);
cl_int SetKernelArgAddress(Invocation<cl_int(cl_kernel, cl_uint, cl_ulong)>& call, cl_kernel handle, cl_uint index,
                           cl_ulong address);
cl_int SetKernelExecInfo(CLSAN_CALL(clSetKernelExecInfo)& call, cl_kernel handle, cl_kernel_exec_info name, size_t size,
                         const void* value);

}  // namespace handlers

}  // namespace clsan
