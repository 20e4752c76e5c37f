#pragma once

// The functions outside the dispatch table that clsan knows. X(function, handler, signature). The signatures are
// spelled out, because the headers that clsan is built with may be older or newer than the driver.

#define CLSAN_EVENTS cl_uint, const cl_event*, cl_event*
#define CLSAN_HAND_OVER cl_int(cl_command_queue, cl_uint, const cl_mem*, CLSAN_EVENTS)
#define CLSAN_SEMAPHORES cl_int(cl_command_queue, cl_uint, const cl_semaphore_khr*, const cl_ulong*, CLSAN_EVENTS)
#define CLSAN_USM_ON_DEVICE void*(cl_context, cl_device_id, const cl_ulong*, size_t, cl_uint, cl_int*)
#define CLSAN_HOST_PIPE cl_int(cl_command_queue, cl_program, const char*, cl_bool, void*, size_t, CLSAN_EVENTS)
#define CLSAN_ANSWER size_t, void*, size_t*

// clang-format off
#define CLSAN_EXTENSION_LIST(X) \
  X(clCreateCommandQueueWithPropertiesKHR, CreateQueue, decltype(::clCreateCommandQueueWithProperties)) \
  X(clCreateProgramWithILKHR, CreateProgramWithIl, decltype(::clCreateProgramWithIL)) \
  X(clSetMemObjectDestructorAPPLE, SetMemoryDestructor, decltype(::clSetMemObjectDestructorCallback)) \
  X(clEnqueueMigrateMemObjectEXT, Migrate, decltype(::clEnqueueMigrateMemObjects)) \
  X(clTerminateContextKHR, Forward, cl_int(cl_context)) \
  X(clCreateBufferWithPropertiesINTEL, CreateSharedBuffer, decltype(::clCreateBufferWithProperties)) \
  X(clCreateBufferNV, CreateSharedBuffer, cl_mem(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*)) \
  X(clImportMemoryARM, CreateSharedBuffer, \
    cl_mem(cl_context, cl_mem_flags, const intptr_t*, void*, size_t, cl_int*)) \
  X(clCreateFromVA_APIMediaSurfaceINTEL, CreateImage, cl_mem(cl_context, cl_mem_flags, void*, cl_uint, cl_int*)) \
  X(clEnqueueAcquireVA_APIMediaSurfacesINTEL, Acquire, CLSAN_HAND_OVER) \
  X(clEnqueueReleaseVA_APIMediaSurfacesINTEL, Enqueue, CLSAN_HAND_OVER) \
  X(clEnqueueAcquireExternalMemObjectsKHR, Acquire, CLSAN_HAND_OVER) \
  X(clEnqueueReleaseExternalMemObjectsKHR, Enqueue, CLSAN_HAND_OVER) \
  X(clEnqueueAcquireGrallocObjectsIMG, Acquire, CLSAN_HAND_OVER) \
  X(clEnqueueReleaseGrallocObjectsIMG, Enqueue, CLSAN_HAND_OVER) \
  X(clEnqueueGenerateMipmapIMG, Enqueue, \
    cl_int(cl_command_queue, cl_mem, cl_mem, cl_uint, const size_t*, const size_t*, CLSAN_EVENTS)) \
  X(clEnqueueReadHostPipeINTEL, TransferHostPipe, CLSAN_HOST_PIPE) \
  X(clEnqueueWriteHostPipeINTEL, TransferHostPipe, CLSAN_HOST_PIPE) \
  X(clCreateAcceleratorINTEL, CreateAccelerator, \
    cl_accelerator_intel(cl_context, cl_uint, size_t, const void*, cl_int*)) \
  X(clRetainAcceleratorINTEL, Retain, cl_int(cl_accelerator_intel)) \
  X(clReleaseAcceleratorINTEL, Release, cl_int(cl_accelerator_intel)) \
  X(clGetAcceleratorInfoINTEL, Forward, cl_int(cl_accelerator_intel, cl_uint, CLSAN_ANSWER)) \
  X(clCreateSemaphoreWithPropertiesKHR, CreateSemaphore, cl_semaphore_khr(cl_context, const cl_ulong*, cl_int*)) \
  X(clRetainSemaphoreKHR, Retain, cl_int(cl_semaphore_khr)) \
  X(clReleaseSemaphoreKHR, Release, cl_int(cl_semaphore_khr)) \
  X(clGetSemaphoreInfoKHR, Forward, cl_int(cl_semaphore_khr, cl_uint, CLSAN_ANSWER)) \
  X(clReImportSemaphoreSyncFdKHR, Forward, cl_int(cl_semaphore_khr, cl_ulong*, int)) \
  X(clEnqueueWaitSemaphoresKHR, WaitSemaphores, CLSAN_SEMAPHORES) \
  X(clEnqueueSignalSemaphoresKHR, SignalSemaphores, CLSAN_SEMAPHORES) \
  X(clSVMAllocARM, AllocateSvm, decltype(::clSVMAlloc)) \
  X(clSVMFreeARM, FreeSvm, decltype(::clSVMFree)) \
  X(clEnqueueSVMFreeARM, EnqueueFree, decltype(::clEnqueueSVMFree)) \
  X(clEnqueueSVMMemcpyARM, CopyPointer, decltype(::clEnqueueSVMMemcpy)) \
  X(clEnqueueSVMMemFillARM, FillPointer, decltype(::clEnqueueSVMMemFill)) \
  X(clEnqueueSVMMapARM, MapPointer, decltype(::clEnqueueSVMMap)) \
  X(clEnqueueSVMUnmapARM, UnmapPointer, decltype(::clEnqueueSVMUnmap)) \
  X(clSetKernelArgSVMPointerARM, SetKernelArgPointer, decltype(::clSetKernelArgSVMPointer)) \
  X(clSetKernelExecInfoARM, SetKernelExecInfo, decltype(::clSetKernelExecInfo)) \
  X(clHostMemAllocINTEL, AllocateUsm, void*(cl_context, const cl_ulong*, size_t, cl_uint, cl_int*)) \
  X(clDeviceMemAllocINTEL, AllocateUsm, CLSAN_USM_ON_DEVICE) \
  X(clSharedMemAllocINTEL, AllocateUsm, CLSAN_USM_ON_DEVICE) \
  X(clMemFreeINTEL, FreeUsm, cl_int(cl_context, void*)) \
  X(clMemBlockingFreeINTEL, FreeUsmBlocking, cl_int(cl_context, void*)) \
  X(clGetMemAllocInfoINTEL, GetAllocationInfo, cl_int(cl_context, const void*, cl_uint, CLSAN_ANSWER)) \
  X(clSetKernelArgMemPointerINTEL, SetKernelArgPointer, decltype(::clSetKernelArgSVMPointer)) \
  X(clEnqueueMemcpyINTEL, CopyPointer, decltype(::clEnqueueSVMMemcpy)) \
  X(clEnqueueMemFillINTEL, FillPointer, decltype(::clEnqueueSVMMemFill)) \
  X(clEnqueueMemsetINTEL, SetPointer, cl_int(cl_command_queue, void*, cl_int, size_t, CLSAN_EVENTS)) \
  X(clEnqueueMemAdviseINTEL, Advise, cl_int(cl_command_queue, const void*, size_t, cl_uint, CLSAN_EVENTS)) \
  X(clEnqueueMigrateMemINTEL, MigratePointer, cl_int(cl_command_queue, const void*, size_t, cl_bitfield, CLSAN_EVENTS)) \
  X(clSVMAllocWithPropertiesKHR, AllocateSvmOfType, void*(cl_context, const cl_ulong*, cl_uint, size_t, cl_int*)) \
  X(clSVMFreeWithPropertiesKHR, FreeSvmWithProperties, cl_int(cl_context, const cl_ulong*, cl_bitfield, void*)) \
  X(clGetSVMPointerInfoKHR, GetAllocationInfo, cl_int(cl_context, cl_device_id, const void*, cl_uint, CLSAN_ANSWER)) \
  X(clSetKernelArgDevicePointerEXT, SetKernelArgAddress, cl_int(cl_kernel, cl_uint, cl_ulong)) \
  X(clCreateCommandBufferKHR, CreateCommandBuffer, \
    cl_command_buffer_khr(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*)) \
  X(clRemapCommandBufferKHR, RemapCommandBuffer, \
    cl_command_buffer_khr(cl_command_buffer_khr, cl_bool, cl_uint, const cl_command_queue*, cl_uint, const void*, \
                          void*, cl_int*)) \
  X(clRetainCommandBufferKHR, Retain, cl_int(cl_command_buffer_khr)) \
  X(clReleaseCommandBufferKHR, Release, cl_int(cl_command_buffer_khr)) \
  X(clFinalizeCommandBufferKHR, Forward, cl_int(cl_command_buffer_khr)) \
  X(clGetCommandBufferInfoKHR, Forward, cl_int(cl_command_buffer_khr, cl_uint, CLSAN_ANSWER)) \
  X(clEnqueueCommandBufferKHR, Replay, cl_int(cl_uint, cl_command_queue*, cl_command_buffer_khr, CLSAN_EVENTS)) \
  X(clCommandNDRangeKernelKHR, RecordLaunch, std::remove_pointer_t<handlers::RecordLaunchCall::Function>) \
  /* It has had two parameters and four. Passing four registers on serves both. */ \
  X(clUpdateMutableCommandsKHR, UpdateCommands, cl_int(cl_command_buffer_khr, void*, void*, void*))

// The calls that record a command, whose signatures depend on the extension's revision. X(function, handler, operands).
#define CLSAN_RECORDER_LIST(X) \
  X(clCommandBarrierWithWaitListKHR, Record) \
  X(clCommandCopyBufferKHR, Copy, cl_mem, cl_mem, size_t, size_t, size_t) \
  X(clCommandCopyBufferRectKHR, CopyRect, \
    cl_mem, cl_mem, const size_t*, const size_t*, const size_t*, size_t, size_t, size_t, size_t) \
  X(clCommandCopyBufferToImageKHR, CopyBufferToImage, cl_mem, cl_mem, size_t, const size_t*, const size_t*) \
  X(clCommandCopyImageKHR, CopyImage, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*) \
  X(clCommandCopyImageToBufferKHR, CopyImageToBuffer, cl_mem, cl_mem, const size_t*, const size_t*, size_t) \
  X(clCommandFillBufferKHR, Fill, cl_mem, const void*, size_t, size_t, size_t) \
  X(clCommandFillImageKHR, FillImage, cl_mem, const void*, const size_t*, const size_t*) \
  X(clCommandSVMMemcpyKHR, RecordCopyPointer, void*, const void*, size_t) \
  X(clCommandSVMMemFillKHR, FillPointer, void*, const void*, size_t, size_t)
// clang-format on
