#pragma once

#include <span>

#include "core/ledger/ledger.h"
#include "core/ledger/young_events.h"
#include "core/plan.h"
#include "intercept/fault_injection.h"
#include "intercept/replaced_argument.h"
#include "stacks/stacks.h"
#include "support/clock.h"

// The usual case of the calls that programs make by the million, without the Lock. A shortcut that finds anything out
// of the ordinary changes nothing, and the call's handler takes over. They are inlined into their entries: each frame
// adds to the cost of recognizing a stack.
namespace clsan {

template <class R>
struct Attempt {
  // As soon as the driver has answered.
  void Answer(R answer) {
    result = answer;
    answered = true;
  }

  const char* name;
  StackId site = kNoStack;
  bool answered = false;
  R result{};
};

namespace shortcuts {

[[gnu::always_inline]] inline void SetKernelArg(Attempt<cl_int>& attempt, decltype(&::clSetKernelArg) next,
                                                cl_kernel handle, cl_uint index, size_t size, const void* value) {
  // It is recorded ahead of the driver, while the shard keeps the kernel's record alive.
  ReplacedArgument earlier;
  {
    const ShardLock lock(ShardLock::OfThisThread());
    Object* found = ledger::FindNonEvent(lock, handle);
    if (!found || found->type != ObjectType::kKernel || !found->Owned()) return;
    auto& kernel = static_cast<Kernel&>(*found);
    if (index >= kernel.arguments.size()) return;
    const Argument& argument = kernel.arguments[index];
    // Only a size that the driver has accepted makes it safe to read the value.
    if ((size != argument.size && value) || argument.was_refused) return;
    if (!IsSetAlready(argument, size, value) && !TryReplace(lock, kernel, index, size, value, earlier)) return;
  }
  attempt.Answer(next(handle, index, size, value));
  if (attempt.result != CL_SUCCESS) PutBack(attempt.name, handle, index, size, !value, attempt.result, earlier);
}

[[gnu::always_inline]] inline Ref<Event> NewEvent(const auto& attempt, cl_event handle) {
  Ref<Event> event = MakeRef<Event>();
  event->handle = handle;
  event->created = attempt.site;
  event->made_by = attempt.name;
  return event;
}

// The queue that all of the events are commands of, or null. It is only to be compared.
inline const Timeline* OneTimelineOf(std::span<const cl_event> events) {
  const Timeline* timeline = nullptr;
  for (cl_event handle : events) {
    const ShardLock lock(ShardLock::OfEvent(handle));
    const Event* event = As<Event>(ledger::FindEvent(lock, handle));
    if (!event || !event->Owned() || event->cancellable || !event->ticket.timeline) return nullptr;
    if (timeline && timeline != event->ticket.timeline.get()) return nullptr;
    timeline = event->ticket.timeline.get();
  }
  return timeline;
}

[[gnu::always_inline]] inline void Launch(Attempt<cl_int>& attempt, decltype(&::clEnqueueNDRangeKernel) next,
                                          cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                                          const size_t* offset, const size_t* global, const size_t* local,
                                          cl_uint waits, const cl_event* wait_list, cl_event* done) {
  // On an in-order queue, waiting for its own commands adds no order.
  const Timeline* waits_on = wait_list ? OneTimelineOf({wait_list, waits}) : nullptr;
  if ((!waits_on && (waits != 0 || wait_list)) || ArgumentsUnseen()) return;
  const uint64_t now_ms = CoarseMs();
  attempt.site = CaptureStack(attempt.name, now_ms);
  Plan* plan = nullptr;
  {
    ShardLock lock(ShardLock::OfQueue(queue));
    const Object* found = ledger::FindNonEvent(lock, handle);
    if (!found || found->type != ObjectType::kKernel) return;
    const auto& kernel = static_cast<const Kernel&>(*found);
    const Ref<Plan>* known = kernel.plans.Find(Plan::Key(kernel, queue, attempt.site));
    if (!known || !*known || (waits_on && waits_on != (*known)->queue->timeline.get())) return;
    if (!(*known)->Begin(lock, now_ms, dimensions, offset, global, local)) return;
    plan = known->get();
  }
  attempt.Answer(next(queue, handle, dimensions, offset, global, local, waits, wait_list, done));
  if (attempt.result != CL_SUCCESS) return plan->Refuse(attempt.result, {waits, wait_list});
  if (!done) return plan->End(nullptr);
  Ref<Event> event = NewEvent(attempt, *done);
  event->kernel = plan->launch.kernel;
  plan->End(&event->ticket);
  young_events::Track(std::move(event), queue);
}

[[gnu::always_inline]] inline void CreateUserEvent(Attempt<cl_event>& attempt, decltype(&::clCreateUserEvent) next,
                                                   cl_context context, cl_int* error) {
  if (InjectsFaults()) return;
  {
    const ShardLock lock(ShardLock::OfThisThread());
    const Object* found = ledger::FindNonEvent(lock, context);
    if (!found || found->type != ObjectType::kContext || !found->Owned()) return;
  }
  attempt.Answer(next(context, error));
  if (!attempt.result) return;
  attempt.site = CaptureStack(attempt.name);
  young_events::Track(NewEvent(attempt, attempt.result), context);
}

[[gnu::always_inline]] inline void SetUserEventStatus(Attempt<cl_int>& attempt, decltype(&::clSetUserEventStatus) next,
                                                      cl_event handle, cl_int status) {
  if (status == CL_COMPLETE && young_events::TryComplete(handle)) attempt.Answer(next(handle, status));
}

[[gnu::always_inline]] inline void ReleaseEvent(Attempt<cl_int>& attempt, decltype(&::clReleaseEvent) next,
                                                cl_event handle) {
  if (GaveUp()) return;
  attempt.site = CaptureStack(attempt.name);
  if (young_events::TryRelease(handle, attempt.site, next)) attempt.Answer(CL_SUCCESS);
}

}  // namespace shortcuts

// By slot of the dispatch table.
template <auto Slot>
inline constexpr auto kShortcut = nullptr;
template <>
inline constexpr auto kShortcut<&cl_icd_dispatch::clSetKernelArg> = shortcuts::SetKernelArg;
template <>
inline constexpr auto kShortcut<&cl_icd_dispatch::clEnqueueNDRangeKernel> = shortcuts::Launch;
template <>
inline constexpr auto kShortcut<&cl_icd_dispatch::clCreateUserEvent> = shortcuts::CreateUserEvent;
template <>
inline constexpr auto kShortcut<&cl_icd_dispatch::clSetUserEventStatus> = shortcuts::SetUserEventStatus;
template <>
inline constexpr auto kShortcut<&cl_icd_dispatch::clReleaseEvent> = shortcuts::ReleaseEvent;

}  // namespace clsan
