#pragma once

#include "core/submit.h"
#include "core/waits.h"
#include "intercept/invocation.h"

namespace clsan {

// A command that takes its queue, its wait list and its event from the call's parameters of those types.
class ApiCommand : public Command {
 public:
  template <class R, class... Args>
  explicit ApiCommand(Invocation<R(Args...)>& call)
      : ApiCommand(call, call.template Find<Queue>(std::get<0>(call.arguments))) {}

  template <class R, class... Args>
  ApiCommand(Invocation<R(Args...)>& call, Queue* queue) : Command(call, queue) {
    using Typed = Invocation<R(Args...)>;
    if constexpr (Typed::template kHas<const cl_event*>) {
      constexpr size_t kList = Typed::template kIndexOf<const cl_event*>;
      wait_list = {std::get<kList - 1>(call.arguments), std::get<kList>(call.arguments)};
    }
    if constexpr (Typed::template kHas<cl_event*>) event_out = std::get<cl_event*>(call.arguments);
  }

  // Every memory object among the call's parameters.
  void UseNamedMemory(Access::Use use = Access::Use::kUnknown) {
    for (const Ref<Object>& object : call.Objects()) {
      if (Memory* memory = As<Memory>(object.get())) accesses.push_back(Access::Of(*memory, use));
    }
  }

  // Passes the call on, with the wait list, the event and the kernel that the checks have chosen.
  template <class R, class... Args>
  R Submit(Invocation<R(Args...)>& typed) {
    using Typed = Invocation<R(Args...)>;
    R result{};
    constexpr size_t kLocalSize = 5;
    constexpr bool kHasRange = std::is_same_v<R(Args...), decltype(::clEnqueueNDRangeKernel)>;
    [[maybe_unused]] const size_t* given_local_size = nullptr;
    if constexpr (kHasRange) given_local_size = std::get<kLocalSize>(typed.arguments);
    [[maybe_unused]] const cl_int error =
        clsan::Submit(*this, [&]([[maybe_unused]] WaitList list, [[maybe_unused]] cl_event* event) {
          if constexpr (Typed::template kHas<const cl_event*>) {
            constexpr size_t kList = Typed::template kIndexOf<const cl_event*>;
            std::get<kList - 1>(typed.arguments) = list.count;
            std::get<kList>(typed.arguments) = list.events;
          }
          if constexpr (Typed::template kHas<cl_event*>) std::get<cl_event*>(typed.arguments) = event;
          if constexpr (Typed::template kHas<cl_kernel>) {
            if (substitute) std::get<cl_kernel>(typed.arguments) = substitute;
          }
          if constexpr (kHasRange) {
            if (!given_local_size) std::get<kLocalSize>(typed.arguments) = substitute_local_size;
          }
          if constexpr (Typed::template kHas<void*>) {
            void*& destination = std::get<Typed::template kIndexOf<void*>>(typed.arguments);
            destination =
                reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(destination) + std::exchange(destination_shift, 0));
          }
          result = typed.Forward();
          if constexpr (std::is_pointer_v<R>) {
            return result ? CL_SUCCESS : typed.MapError();
          } else {
            return result;
          }
        });
    if constexpr (std::is_pointer_v<R>) {
      return result;
    } else {
      return error;
    }
  }
};

}  // namespace clsan
