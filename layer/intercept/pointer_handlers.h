#pragma once

#include "intercept/api_command.h"
#include "intercept/lifetime_handlers.h"

namespace clsan {

// Allocating and freeing SVM and USM.

// `forward` takes the size to ask the driver for.
void* AllocatePointer(Call& call, cl_context context, ObjectType type, cl_mem_flags flags, size_t size,
                      size_t alignment, absl::FunctionRef<void*(size_t)> forward);

// `release` takes the driver's own pointer, and may be called long after the call has returned.
cl_int FreePointer(Call& call, void* pointer, bool waits, const std::function<cl_int(void*)>& release);

// The allocation that a pointer among the call's arguments lies in, or null. One that has been freed refuses the call.
Memory* ResolvePointer(Call& call, const void* pointer, bool may_be_host = true);

// Corrects the driver's answer about the allocation that the call's `pointer` lies in.
cl_int QueryAllocation(const void*& pointer, cl_uint name, void* value, absl::FunctionRef<cl_int()> forward);

namespace handlers {

void* AllocateSvm(CLSAN_CALL(clSVMAlloc)& call, cl_context context, cl_svm_mem_flags flags, size_t size,
                  cl_uint alignment);
void FreeSvm(CLSAN_CALL(clSVMFree)& call, cl_context context, void* pointer);

// The call ends with a pointer, a name and the three parameters of an answer.
template <class Typed>
cl_int GetAllocationInfo(Typed& call, auto... /*arguments*/) {
  return QueryAllocation(std::get<Typed::kCount - 5>(call.arguments), std::get<Typed::kCount - 4>(call.arguments),
                         std::get<Typed::kCount - 2>(call.arguments), [&] { return call.Forward(); });
}

// cl_khr_unified_svm. Taken for fine-grained, since it may need no map.
void* AllocateSvmOfType(auto& call, cl_context context, const cl_ulong* /*properties*/, cl_uint /*type*/, size_t size,
                        cl_int*) {
  return AllocatePointer(call, context, ObjectType::kSvm, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0,
                         [&](size_t /*unpadded*/) { return call.Forward(); });
}

cl_int FreeSvmWithProperties(auto& call, cl_context context, const cl_ulong* /*properties*/, cl_bitfield flags,
                             void* pointer) {
  // The extension defines neither properties nor flags. A vendor's flag is most likely one that makes the free wait.
  return FreePointer(call, pointer, /*waits=*/flags != 0,
                     [next = call.Next(), context, flags](void* base) { return next(context, nullptr, flags, base); });
}

using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);
cl_int EnqueueFree(CLSAN_CALL(clEnqueueSVMFree)& call, cl_command_queue, cl_uint count, void** pointers,
                   FreeCallback callback, void* data, cl_uint, const cl_event*, cl_event*);

template <class Typed>
void* AllocateUsm(Typed& call, cl_context context, auto... /*rest*/) {
  size_t& size = std::get<Typed::kCount - 3>(call.arguments);
  const cl_mem_flags flags = std::string_view(call.Name()).starts_with("clDevice") ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
  return AllocatePointer(call, context, ObjectType::kUsm, flags, size, std::get<Typed::kCount - 2>(call.arguments),
                         [&](size_t bytes) {
                           size = bytes;
                           return call.Forward();
                         });
}

cl_int FreeUsm(auto& call, cl_context context, void* pointer, bool waits = false) {
  return FreePointer(call, pointer, waits, [next = call.Next(), context](void* base) { return next(context, base); });
}

cl_int FreeUsmBlocking(auto& call, cl_context context, void* pointer) {
  return FreeUsm(call, context, pointer, /*waits=*/true);
}

}  // namespace handlers

}  // namespace clsan
