#pragma once

// Every slot of OpenCL 3.0's dispatch table, in its order. X(function, number of parameters, handler). The handlers are
// in handlers.h; handles are validated by their type before any of them runs.
#define CLSAN_API_LIST(X, WINDOWS_ONLY)                              \
  X(clGetPlatformIDs, 3, Forward)                                    \
  X(clGetPlatformInfo, 5, Forward)                                   \
  X(clGetDeviceIDs, 5, GetDeviceIds)                                 \
  X(clGetDeviceInfo, 5, Forward)                                     \
  X(clCreateContext, 6, CreateContext)                               \
  X(clCreateContextFromType, 5, CreateContext)                       \
  X(clRetainContext, 1, Retain)                                      \
  X(clReleaseContext, 1, Release)                                    \
  X(clGetContextInfo, 5, GetContextInfo)                             \
  X(clCreateCommandQueue, 4, CreateQueue)                            \
  X(clRetainCommandQueue, 1, Retain)                                 \
  X(clReleaseCommandQueue, 1, Release)                               \
  X(clGetCommandQueueInfo, 5, GetQueueInfo)                          \
  X(clSetCommandQueueProperty, 4, SetQueueProperty)                  \
  X(clCreateBuffer, 5, CreateBuffer)                                 \
  X(clCreateImage2D, 8, CreateImage)                                 \
  X(clCreateImage3D, 10, CreateImage)                                \
  X(clRetainMemObject, 1, Retain)                                    \
  X(clReleaseMemObject, 1, Release)                                  \
  X(clGetSupportedImageFormats, 6, Forward)                          \
  X(clGetMemObjectInfo, 5, GetMemoryInfo)                            \
  X(clGetImageInfo, 5, GetImageInfo)                                 \
  X(clCreateSampler, 5, CreateSampler)                               \
  X(clRetainSampler, 1, Retain)                                      \
  X(clReleaseSampler, 1, Release)                                    \
  X(clGetSamplerInfo, 5, Forward)                                    \
  X(clCreateProgramWithSource, 5, CreateProgramWithSource)           \
  X(clCreateProgramWithBinary, 7, CreateProgramWithBinary)           \
  X(clRetainProgram, 1, Retain)                                      \
  X(clReleaseProgram, 1, Release)                                    \
  X(clBuildProgram, 6, BuildProgram)                                 \
  X(clUnloadCompiler, 0, Forward)                                    \
  X(clGetProgramInfo, 5, GetProgramInfo)                             \
  X(clGetProgramBuildInfo, 6, Forward)                               \
  X(clCreateKernel, 3, CreateKernel)                                 \
  X(clCreateKernelsInProgram, 4, CreateKernelsInProgram)             \
  X(clRetainKernel, 1, Retain)                                       \
  X(clReleaseKernel, 1, Release)                                     \
  X(clSetKernelArg, 4, SetKernelArg)                                 \
  X(clGetKernelInfo, 5, GetKernelInfo)                               \
  X(clGetKernelWorkGroupInfo, 6, Forward)                            \
  X(clWaitForEvents, 2, WaitForEvents)                               \
  X(clGetEventInfo, 5, GetEventInfo)                                 \
  X(clRetainEvent, 1, Retain)                                        \
  X(clReleaseEvent, 1, Release)                                      \
  X(clGetEventProfilingInfo, 5, GetEventProfilingInfo)               \
  X(clFlush, 1, Forward)                                             \
  X(clFinish, 1, Finish)                                             \
  X(clEnqueueReadBuffer, 9, TransferBuffer)                          \
  X(clEnqueueWriteBuffer, 9, TransferBuffer)                         \
  X(clEnqueueCopyBuffer, 9, Copy)                                    \
  X(clEnqueueReadImage, 11, TransferImage)                           \
  X(clEnqueueWriteImage, 11, TransferImage)                          \
  X(clEnqueueCopyImage, 9, CopyImage)                                \
  X(clEnqueueCopyImageToBuffer, 9, CopyImageToBuffer)                \
  X(clEnqueueCopyBufferToImage, 9, CopyBufferToImage)                \
  X(clEnqueueMapBuffer, 10, Map)                                     \
  X(clEnqueueMapImage, 12, MapImage)                                 \
  X(clEnqueueUnmapMemObject, 6, Unmap)                               \
  X(clEnqueueNDRangeKernel, 9, LaunchRange)                          \
  X(clEnqueueTask, 5, LaunchTask)                                    \
  X(clEnqueueNativeKernel, 10, LaunchNative)                         \
  X(clEnqueueMarker, 2, Marker)                                      \
  X(clEnqueueWaitForEvents, 3, Barrier)                              \
  X(clEnqueueBarrier, 1, Barrier)                                    \
  X(clGetExtensionFunctionAddress, 1, GetFunctionAddress)            \
  X(clCreateFromGLBuffer, 4, CreateSharedBuffer)                     \
  X(clCreateFromGLTexture2D, 6, CreateImage)                         \
  X(clCreateFromGLTexture3D, 6, CreateImage)                         \
  X(clCreateFromGLRenderbuffer, 4, CreateImage)                      \
  X(clGetGLObjectInfo, 3, Forward)                                   \
  X(clGetGLTextureInfo, 5, Forward)                                  \
  X(clEnqueueAcquireGLObjects, 6, Acquire)                           \
  X(clEnqueueReleaseGLObjects, 6, Enqueue)                           \
  X(clGetGLContextInfoKHR, 5, Forward)                               \
  WINDOWS_ONLY(clGetDeviceIDsFromD3D10KHR)                           \
  WINDOWS_ONLY(clCreateFromD3D10BufferKHR)                           \
  WINDOWS_ONLY(clCreateFromD3D10Texture2DKHR)                        \
  WINDOWS_ONLY(clCreateFromD3D10Texture3DKHR)                        \
  WINDOWS_ONLY(clEnqueueAcquireD3D10ObjectsKHR)                      \
  WINDOWS_ONLY(clEnqueueReleaseD3D10ObjectsKHR)                      \
  X(clSetEventCallback, 4, SetEventCallback)                         \
  X(clCreateSubBuffer, 5, CreateSubBuffer)                           \
  X(clSetMemObjectDestructorCallback, 3, SetMemoryDestructor)        \
  X(clCreateUserEvent, 2, CreateEvent)                               \
  X(clSetUserEventStatus, 2, SetUserEventStatus)                     \
  X(clEnqueueReadBufferRect, 14, TransferRect)                       \
  X(clEnqueueWriteBufferRect, 14, TransferRect)                      \
  X(clEnqueueCopyBufferRect, 13, CopyRect)                           \
  X(clCreateSubDevicesEXT, 5, CreateSubDevices)                      \
  X(clRetainDeviceEXT, 1, Retain)                                    \
  X(clReleaseDeviceEXT, 1, Release)                                  \
  X(clCreateEventFromGLsyncKHR, 3, CreateEvent)                      \
  X(clCreateSubDevices, 5, CreateSubDevices)                         \
  X(clRetainDevice, 1, Retain)                                       \
  X(clReleaseDevice, 1, Release)                                     \
  X(clCreateImage, 6, CreateImage)                                   \
  X(clCreateProgramWithBuiltInKernels, 5, CreateProgram)             \
  X(clCompileProgram, 9, CompileProgram)                             \
  X(clLinkProgram, 9, LinkProgram)                                   \
  X(clUnloadPlatformCompiler, 1, Forward)                            \
  X(clGetKernelArgInfo, 6, Forward)                                  \
  X(clEnqueueFillBuffer, 9, Fill)                                    \
  X(clEnqueueFillImage, 8, FillImage)                                \
  X(clEnqueueMigrateMemObjects, 7, Migrate)                          \
  X(clEnqueueMarkerWithWaitList, 4, Marker)                          \
  X(clEnqueueBarrierWithWaitList, 4, Barrier)                        \
  X(clGetExtensionFunctionAddressForPlatform, 2, GetFunctionAddress) \
  X(clCreateFromGLTexture, 6, CreateImage)                           \
  WINDOWS_ONLY(clGetDeviceIDsFromD3D11KHR)                           \
  WINDOWS_ONLY(clCreateFromD3D11BufferKHR)                           \
  WINDOWS_ONLY(clCreateFromD3D11Texture2DKHR)                        \
  WINDOWS_ONLY(clCreateFromD3D11Texture3DKHR)                        \
  WINDOWS_ONLY(clCreateFromDX9MediaSurfaceKHR)                       \
  WINDOWS_ONLY(clEnqueueAcquireD3D11ObjectsKHR)                      \
  WINDOWS_ONLY(clEnqueueReleaseD3D11ObjectsKHR)                      \
  WINDOWS_ONLY(clGetDeviceIDsFromDX9MediaAdapterKHR)                 \
  WINDOWS_ONLY(clEnqueueAcquireDX9MediaSurfacesKHR)                  \
  WINDOWS_ONLY(clEnqueueReleaseDX9MediaSurfacesKHR)                  \
  X(clCreateFromEGLImageKHR, 6, CreateImage)                         \
  X(clEnqueueAcquireEGLObjectsKHR, 6, Acquire)                       \
  X(clEnqueueReleaseEGLObjectsKHR, 6, Enqueue)                       \
  X(clCreateEventFromEGLSyncKHR, 4, CreateEvent)                     \
  X(clCreateCommandQueueWithProperties, 4, CreateQueue)              \
  X(clCreatePipe, 6, CreatePipe)                                     \
  X(clGetPipeInfo, 5, Forward)                                       \
  X(clSVMAlloc, 4, AllocateSvm)                                      \
  X(clSVMFree, 2, FreeSvm)                                           \
  X(clEnqueueSVMFree, 8, EnqueueFree)                                \
  X(clEnqueueSVMMemcpy, 8, CopyPointer)                              \
  X(clEnqueueSVMMemFill, 8, FillPointer)                             \
  X(clEnqueueSVMMap, 8, MapPointer)                                  \
  X(clEnqueueSVMUnmap, 5, UnmapPointer)                              \
  X(clCreateSamplerWithProperties, 3, CreateSampler)                 \
  X(clSetKernelArgSVMPointer, 3, SetKernelArgPointer)                \
  X(clSetKernelExecInfo, 4, SetKernelExecInfo)                       \
  X(clGetKernelSubGroupInfoKHR, 8, Forward)                          \
  X(clCloneKernel, 2, CloneKernel)                                   \
  X(clCreateProgramWithIL, 4, CreateProgramWithIl)                   \
  X(clEnqueueSVMMigrateMem, 8, MigratePointers)                      \
  X(clGetDeviceAndHostTimer, 3, Forward)                             \
  X(clGetHostTimer, 2, Forward)                                      \
  X(clGetKernelSubGroupInfo, 8, Forward)                             \
  X(clSetDefaultDeviceCommandQueue, 3, Forward)                      \
  X(clSetProgramReleaseCallback, 3, SetDestructor)                   \
  X(clSetProgramSpecializationConstant, 4, Specialize)               \
  X(clCreateBufferWithProperties, 6, CreateBufferWithProperties)     \
  X(clCreateImageWithProperties, 7, CreateImage)                     \
  X(clSetContextDestructorCallback, 3, SetContextDestructor)

#define CLSAN_IGNORE(...)
