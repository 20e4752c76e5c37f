#pragma once

#include <cstring>

#include "core/command.h"
#include "intercept/invocation.h"

namespace clsan {

// What is bound to a kernel.

inline uint64_t DigestOfArgument(Object* object, size_t size, const void* value) {
  if (const Memory* memory = As<Memory>(object)) return Mix(memory->size, memory->flags);
  const auto as = [&](auto word) { return std::memcpy(&word, value, sizeof word), Mix(size, word); };
  return !value ? Mix(size, 0) : size == 4 ? as(uint32_t{}) : size == 8 ? as(uint64_t{}) : HashBytes(value, size);
}

// Fills in `launch` and adds the memory that it can reach. Reports an argument that has been released, and returns
// false.
bool BindArguments(Call& call, const Kernel& kernel, Launch& launch, Accesses& accesses);

// Returns `error`, which may be none. `size` is empty for an address.
cl_int NoteRefusedArgument(Call& call, Kernel* kernel, cl_uint index, std::optional<size_t> size, bool is_null,
                           cl_int error);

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
