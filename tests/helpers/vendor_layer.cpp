// A layer that gives the real driver extension functions which it lacks. It goes beneath clsan.

#include <map>
#include <string>

#include "helpers/layer_protocol.h"

namespace {

void* AllocateShared(cl_context context, cl_device_id, const cl_ulong*, size_t size, cl_uint alignment, cl_int* error) {
  void* pointer = below.clSVMAlloc(context, CL_MEM_READ_WRITE, size, alignment);
  if (error) *error = pointer ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
  return pointer;
}

cl_int FreeShared(cl_context context, void* pointer) {
  below.clSVMFree(context, pointer);
  return CL_SUCCESS;
}

void* CreateSemaphore(cl_context, const cl_ulong*, cl_int*) { return new char(); }

cl_int ReleaseSemaphore(char* semaphore) {
  delete semaphore;
  return CL_SUCCESS;
}

// Enough for one in-order queue.
cl_int UseSemaphores(cl_command_queue queue, cl_uint, const void*, const void*, cl_uint count, const cl_event* after,
                     cl_event* event) {
  return below.clEnqueueMarkerWithWaitList(queue, count, after, event);
}

cl_mem CreateOwnBuffer(cl_context context, size_t size) {
  return below.clCreateBuffer(context, 0, size, nullptr, nullptr);
}

void* FindFunction(cl_platform_id platform, const char* name) {
  const auto address = [](auto function) { return reinterpret_cast<void*>(function); };
  if (void* real = below.clGetExtensionFunctionAddressForPlatform(platform, name)) return real;
  cl_device_id device = nullptr;
  cl_bitfield svm = 0;
  below.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  below.clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
  return std::map<std::string, void*>{
      {"clSharedMemAllocINTEL", svm ? address(AllocateShared) : nullptr},
      {"clDeviceMemAllocINTEL", svm ? address(AllocateShared) : nullptr},
      {"clEnqueueMemcpyINTEL", address(below.clEnqueueSVMMemcpy)},
      {"clMemBlockingFreeINTEL", address(FreeShared)},
      {"clSetKernelArgMemPointerINTEL", address(below.clSetKernelArgSVMPointer)},
      {"clCreateSemaphoreWithPropertiesKHR", address(CreateSemaphore)},
      {"clReleaseSemaphoreKHR", address(ReleaseSemaphore)},
      {"clEnqueueSignalSemaphoresKHR", address(UseSemaphores)},
      {"clEnqueueWaitSemaphoresKHR", address(UseSemaphores)},
      {"clCreateBufferACME", address(CreateOwnBuffer)},
      {"clSetKernelArgACME", address(below.clSetKernelArg)},
      {"clRetainMemObject", address(below.clRetainMemObject)},
  }[name];
}

void Fill(cl_icd_dispatch& table) { table.clGetExtensionFunctionAddressForPlatform = FindFunction; }

}  // namespace
