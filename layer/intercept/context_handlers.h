#pragma once

#include "intercept/lifetime_handlers.h"

// Devices, contexts and queues.
namespace clsan {

Ref<Context> DescribeContext(cl_context handle);
void TrackQueue(Call& call, cl_command_queue handle, cl_device_id device);

namespace handlers {

cl_int GetDeviceIds(CLSAN_CALL(clGetDeviceIDs)& call, cl_platform_id, cl_device_type, cl_uint room,
                    cl_device_id* devices, cl_uint* count);

cl_int CreateSubDevices(auto& call, cl_device_id /*parent*/, auto /*properties*/, cl_uint room, cl_device_id* devices,
                        cl_uint* count) {
  cl_uint made = 0;
  if (devices && !count) std::get<4>(call.arguments) = &made;
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS || !devices) return error;
  for (cl_uint i = 0; i < std::min(room, count ? *count : made); ++i) {
    TrackCreated(call, MakeRef<Object>(ObjectType::kSubDevice), devices[i]);
  }
  return error;
}

cl_context CreateContext(auto& call, auto... /*arguments*/) { return Create(call, DescribeContext); }

cl_command_queue CreateQueue(auto& call, cl_context /*context*/, cl_device_id device, auto... /*rest*/) {
  cl_command_queue handle = call.Forward();
  if (handle) TrackQueue(call, handle, device);
  return handle;
}

cl_int SetQueueProperty(CLSAN_CALL(clSetCommandQueueProperty)& call, cl_command_queue handle,
                        cl_command_queue_properties properties, cl_bool enable, cl_command_queue_properties*);

using ContextDestructor = void(CL_CALLBACK*)(cl_context, void*);
cl_int SetContextDestructor(CLSAN_CALL(clSetContextDestructorCallback)& call, cl_context handle,
                            ContextDestructor callback, void* data);

cl_int GetContextInfo(CLSAN_CALL(clGetContextInfo)& call, cl_context handle, cl_context_info name, size_t, void* value,
                      size_t*);
cl_int GetQueueInfo(CLSAN_CALL(clGetCommandQueueInfo)& call, cl_command_queue handle, cl_command_queue_info name,
                    size_t, void*, size_t*);

}  // namespace handlers
}  // namespace clsan
