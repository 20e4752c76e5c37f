#pragma once

#include "intercept/invocation.h"
#include "objects/submission.h"
#include "support/function_ref.h"

namespace clsan {

// The program has learnt that commands have ended, and the ordering model has been told.
void NoteWait(Lock& lock);

// The program is about to wait for the queue, which may as well carry clsan's reads.
void BeforeWait(Queue& queue);
// Checks all that was launched on the queue.
void FinishChecks(Queue& queue);

// Takes one command to the driver, through the ordering model and the checks, and tracks its event.
class Command : public Submission {
 public:
  // Takes the queue, the wait list and the event from the parameters of those types.
  template <class R, class... Args>
  explicit Command(Invocation<R(Args...)>& call)
      : Command(call, call.template Find<Queue>(std::get<0>(call.arguments))) {}

  template <class R, class... Args>
  Command(Invocation<R(Args...)>& call, Queue* queue) : Submission(call, queue, {}) {
    using Typed = Invocation<R(Args...)>;
    if constexpr (Typed::template kHas<const cl_event*>) {
      constexpr size_t kList = Typed::template kIndexOf<const cl_event*>;
      wait_list = {std::get<kList - 1>(call.arguments), std::get<kList>(call.arguments)};
    }
    if constexpr (Typed::template kHas<cl_event*>) event_out_ = std::get<cl_event*>(call.arguments);
  }

  // Every memory object among the call's parameters.
  void UseNamedMemory(Access::Use use = Access::Use::kUnknown);

  // What will have ended when the command calls a function of the program's.
  std::vector<Ticket> Predecessors() const;

  // For the semaphores among them: before a wait is submitted, and after a signal has been.
  void TakeUpSignals();
  void LeaveSignals();

  // Returns the driver's error code.
  cl_int Submit(FunctionRef<cl_int(WaitList, cl_event*)> enqueue);

  template <class R, class... Args>
  R Submit(Invocation<R(Args...)>& typed) {
    return Submit(typed, [&] { return typed.Forward(); });
  }

  // `forward` passes the call on, once its wait list and event have been set.
  template <class R, class... Args>
  R Submit(Invocation<R(Args...)>& typed, auto forward) {
    using Typed = Invocation<R(Args...)>;
    R result{};
    Submit([&]([[maybe_unused]] WaitList list, [[maybe_unused]] cl_event* event) {
      if constexpr (Typed::template kHas<const cl_event*>) {
        constexpr size_t kList = Typed::template kIndexOf<const cl_event*>;
        std::get<kList - 1>(typed.arguments) = list.count;
        std::get<kList>(typed.arguments) = list.events;
      }
      if constexpr (Typed::template kHas<cl_event*>) std::get<cl_event*>(typed.arguments) = event;
      result = forward();
      if constexpr (std::is_pointer_v<R>) {
        return result ? CL_SUCCESS : CL_MAP_FAILURE;
      } else {
        return result;
      }
    });
    return result;
  }

  Fencing fencing;
  std::vector<Ticket> other_dependencies;
  bool waits_for_outside = false;  // For another API or process, which may take as long as it likes.

  Ticket ticket;  // Once the driver has accepted the command.

 private:
  bool Begin(Lock& lock, bool impatient);
  void FindPosition(Lock& lock);
  void TrackEvent(Lock& lock, Ref<OwnedEvent> answers_as);

  cl_event* event_out_ = nullptr;
};

}  // namespace clsan
