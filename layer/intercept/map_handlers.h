#pragma once

#include "intercept/invocation.h"

namespace clsan {

// Freeing SVM ends its maps.
void DropMaps(Lock& lock, Memory& memory);

namespace handlers {

void* Map(CLSAN_CALL(clEnqueueMapBuffer)& call, cl_command_queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
          size_t offset, size_t size, cl_uint, const cl_event*, cl_event*, cl_int*);
void* MapImage(CLSAN_CALL(clEnqueueMapImage)& call, cl_command_queue, cl_mem handle, cl_bool blocking,
               cl_map_flags flags, const size_t* origin, const size_t* region, size_t*, size_t*, cl_uint,
               const cl_event*, cl_event*, cl_int*);
cl_int Unmap(CLSAN_CALL(clEnqueueUnmapMemObject)& call, cl_command_queue queue, cl_mem handle, void* pointer, cl_uint,
             const cl_event*, cl_event*);

cl_int MapPointer(CLSAN_CALL(clEnqueueSVMMap)& call, cl_command_queue, cl_bool blocking, cl_map_flags flags,
                  void* pointer, size_t size, cl_uint, const cl_event*, cl_event*);
cl_int UnmapPointer(CLSAN_CALL(clEnqueueSVMUnmap)& call, cl_command_queue, void* pointer, cl_uint, const cl_event*,
                    cl_event*);

}  // namespace handlers

}  // namespace clsan
