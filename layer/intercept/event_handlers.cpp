#include "intercept/event_handlers.h"

#include "core/readbacks.h"
#include "intercept/api_command.h"

namespace clsan::handlers {
namespace {

void MarkEnded(Lock& lock, Event& event) {
  MarkWaited(lock, event.ticket);
  event.known_complete = true;
  if (event.gate) event.gate->Open(lock);
}

void MarkCancelled(Lock& /*lock*/, Event& event) {
  event.cancellable = true;
  if (event.context) event.context->has_cancelled = true;
  // Left closed, though not as a stranded one, until the commands behind it have been waited for.
  if (const Ref<Gate> gate = std::exchange(event.gate, nullptr)) {
    gate->created = kNoStack;
    gate->ignores_waits = false;
  }
}

// Polling counts as waiting.
void SawEnded(Call& call, Event* event, cl_int status = CL_COMPLETE) {
  {
    Lock lock;
    if (!event || event->known_complete) return;
    if (status < CL_COMPLETE) NoteFailure(lock, &call, event->context, event, status);
    MarkEnded(lock, *event);
    NoteWait(lock);
  }
  AfterWait();
}

// All that it follows has ended.
void SawRunning(Event* event) {
  Lock lock;
  if (!event || event->known_complete || std::exchange(event->known_running, true)) return;
  MarkStarted(lock, event->ticket);
  NoteWait(lock);
}

void NoteFailedWait(Call& call, cl_int error) {
  if (error == CL_INVALID_EVENT || error == CL_INVALID_CONTEXT) {
    Command wait(call, nullptr);
    TellChecks<&Check::Refused>(wait, error);
    return;
  }
  if (error == CL_INVALID_VALUE || call.Objects().empty()) return;
  const Event* failed = nullptr;
  for (const Ref<Object>& object : call.Objects()) {
    if (failed || object->type != ObjectType::kEvent) break;
    const auto status = Query<cl_int>(Driver().clGetEventInfo, static_cast<cl_event>(object->handle),
                                      CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status >= CL_COMPLETE) continue;
    failed = As<Event>(object.get());
    error = status;
  }
  call.Site();
  Lock lock;
  if (!failed || !failed->known_complete) NoteFailure(lock, &call, call.Objects().front()->context, failed, error);
}

struct EventNotice {
  EventCallback callback;
  void* data;
  CallbackHold hold;
  bool on_completion;
};

void CL_CALLBACK RunEventCallback(cl_event handle, cl_int status, void* pending) {
  const CallbackScope scope;
  const std::unique_ptr<EventNotice> notice(static_cast<EventNotice*>(pending));
  if ((notice->on_completion && status == CL_COMPLETE) || status < CL_COMPLETE) {
    Lock lock;
    Event& event = *As<Event>(notice->hold.Get());
    if (status < CL_COMPLETE && !event.known_complete) NoteFailure(lock, nullptr, event.context, &event, status);
    MarkEnded(lock, event);
    NoteWait(lock);
  } else if (status <= CL_RUNNING) {
    SawRunning(As<Event>(notice->hold.Get()));
  }
  notice->callback(handle, status, notice->data);
}

}  // namespace

cl_int SetUserEventStatus(CLSAN_CALL(clSetUserEventStatus)& call, cl_event handle, cl_int status) {
  // First, because the commands behind it may end, and their callbacks run, before the driver returns.
  if (Event* event = call.Find<Event>(handle); event && status <= CL_COMPLETE) {
    Lock lock;
    if (status < CL_COMPLETE && event->IsUserEvent() && !event->known_complete) MarkCancelled(lock, *event);
    if (!event->ticket.timeline) MarkEnded(lock, *event);
  }
  // PoCL crashes if a cancelled command also waits for one that is still running, as it may for one of clsan's.
  if (status < CL_COMPLETE) CollectReadbacks(Patience::kLast);
  return call.Forward();
}

cl_int GetEventInfo(CLSAN_CALL(clGetEventInfo)& call, cl_event handle, cl_event_info name, size_t, void* value,
                    size_t*) {
  const Event* event = call.Find<Event>(handle);
  if (event && event->answers_as && name == CL_EVENT_COMMAND_TYPE)
    std::get<0>(call.arguments) = event->answers_as->Get();
  const cl_int error = call.Forward();
  auto* status =
      error == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS ? static_cast<cl_int*>(value) : nullptr;
  if (status && *status > CL_COMPLETE && event && event->answers_as) {
    *status = std::max<cl_int>(CL_RUNNING, Query<cl_int>(call.Next(), event->answers_as->Get(), name));
  }
  if (status && *status <= CL_COMPLETE) SawEnded(call, call.Find<Event>(handle), *status);
  if (status && *status == CL_RUNNING) SawRunning(call.Find<Event>(handle));
  return error;
}

cl_int GetEventProfilingInfo(CLSAN_CALL(clGetEventProfilingInfo)& call, cl_event handle, cl_profiling_info name, size_t,
                             void* value, size_t*) {
  const cl_int error = call.Forward();
  Event* event = call.Find<Event>(handle);
  if (error != CL_SUCCESS || !event) return error;
  if (value && name == CL_PROFILING_COMMAND_END) SawEnded(call, event);
  if (!event->answers_as) return error;
  std::get<0>(call.arguments) = event->answers_as->Get();
  return call.Forward();
}

cl_int WaitForEvents(CLSAN_CALL(clWaitForEvents)& call, cl_uint, const cl_event*) {
  // Held now: another thread may release an event as soon as it sees it complete.
  absl::InlinedVector<Ticket, 4> tickets;
  {
    Lock lock;
    VectorClock gates;
    for (const Ref<Object>& event : call.Objects()) {
      const Ticket& ticket = tickets.emplace_back(As<Event>(event.get())->ticket);
      gates.Join(lock, ticket.Gates());
    }
    NoteBlocking(lock, call, gates);
  }
  if (!call.Objects().empty()) {
    if (Queue* queue = As<Queue>(call.Objects().back()->owner.get())) BeforeWait(*queue);
  }
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) NoteFailedWait(call, error);
  if (error != CL_SUCCESS && error != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return error;
  {
    Lock lock;
    for (const Ticket& ticket : tickets) MarkWaited(lock, ticket);
    NoteWait(lock);
    for (const Ref<Object>& event : call.Objects()) MarkEnded(lock, *As<Event>(event.get()));
  }
  AfterWait();
  return error;
}

cl_int Finish(CLSAN_CALL(clFinish)& call, cl_command_queue handle) {
  Queue* queue = call.Find<Queue>(handle);
  if (!queue) return call.Forward();
  BeforeWait(*queue);
  Ticket everything;

  {
    Lock lock;
    everything = queue->timeline->Everything(lock);
    NoteBlocking(lock, call, everything.Gates());
  }
  queue->AwaitFlushedCommands();
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) {
    if (!queue->on_device) NoteFailedWait(call, error);
    return error;
  }
  {
    Lock lock;
    MarkWaited(lock, everything);
    NoteWait(lock);
  }
  AfterWait();
  return error;
}

cl_int SetEventCallback(CLSAN_CALL(clSetEventCallback)& call, cl_event handle, cl_int status, EventCallback callback,
                        void* data) {
  Event* event = call.Find<Event>(handle);
  if (!event || !callback) return call.Forward();
  auto* notice = new EventNotice{callback, data, CallbackHold(event), status == CL_COMPLETE};
  call.arguments = {handle, status, RunEventCallback, notice};
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) delete notice;
  return error;
}

}  // namespace clsan::handlers
