#pragma once

#include "intercept/lifetime_handlers.h"

// Events, and every way in which a program learns that a command has ended.
namespace clsan::handlers {

cl_event CreateEvent(auto& call, auto... /*arguments*/) {
  return Create(call, [&](auto) {
    auto event = MakeRef<Event>();
    event->made_by = call.Name();
    return event;
  });
}

cl_int SetUserEventStatus(CLSAN_CALL(clSetUserEventStatus)& call, cl_event handle, cl_int status);
cl_int GetEventInfo(CLSAN_CALL(clGetEventInfo)& call, cl_event handle, cl_event_info name, size_t, void* value,
                    size_t*);
cl_int GetEventProfilingInfo(CLSAN_CALL(clGetEventProfilingInfo)& call, cl_event handle, cl_profiling_info name, size_t,
                             void* value, size_t*);
cl_int WaitForEvents(CLSAN_CALL(clWaitForEvents)& call, cl_uint, const cl_event*);
cl_int Finish(CLSAN_CALL(clFinish)& call, cl_command_queue handle);

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
cl_int SetEventCallback(CLSAN_CALL(clSetEventCallback)& call, cl_event handle, cl_int status, EventCallback callback,
                        void* data);

}  // namespace clsan::handlers
