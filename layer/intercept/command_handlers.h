#pragma once

#include "intercept/command.h"
#include "intercept/lifetime_handlers.h"

// The calls that enqueue a command.
namespace clsan {

namespace handlers {

cl_int Enqueue(auto& call, auto... /*arguments*/) {
  Command command(call);
  command.UseNamedMemory();
  return command.Submit(call);
}

cl_int TransferPointer(auto& call, cl_command_queue, cl_bool blocking, auto... /*rest*/) {
  Command command(call);
  command.blocking = blocking;
  return command.Submit(call);
}

cl_int Marker(auto& call, auto... /*arguments*/) {
  Command command(call);
  command.fencing = {.follows_all = command.wait_list.count == 0};
  return command.Submit(call);
}

cl_int Barrier(auto& call, auto... /*arguments*/) {
  Command command(call);
  command.fencing = {.follows_all = command.wait_list.count == 0, .blocks_later = true};
  return command.Submit(call);
}

cl_int Migrate(CLSAN_CALL(clEnqueueMigrateMemObjects)& call, cl_command_queue, cl_uint, const cl_mem*,
               cl_mem_migration_flags, cl_uint, const cl_event*, cl_event*);

cl_int LaunchRange(CLSAN_CALL(clEnqueueNDRangeKernel)& call, cl_command_queue, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* local, cl_uint, const cl_event*,
                   cl_event*);
cl_int LaunchTask(CLSAN_CALL(clEnqueueTask)& call, cl_command_queue, cl_kernel kernel, cl_uint, const cl_event*,
                  cl_event*);

using NativeFunction = void(CL_CALLBACK*)(void*);
cl_int LaunchNative(CLSAN_CALL(clEnqueueNativeKernel)& call, cl_command_queue, NativeFunction function, void* block,
                    size_t size, cl_uint count, const cl_mem* buffers, const void** places, cl_uint, const cl_event*,
                    cl_event*);

}  // namespace handlers
}  // namespace clsan
