#include "core/unseen_wait.h"

#include "core/flights.h"
#include "core/ledger/ledger.h"
#include "core/readbacks.h"

namespace clsan {
namespace {

// A kernel may spin until one that is yet to be enqueued has run.
constexpr std::chrono::seconds kLongestWait(10);

// Of a queue: what was waited for in vain. It is not tried again before the program has waited for that itself.
struct Overdue : Ticket {};

}  // namespace

std::optional<cl_int> WaitUnseen(Queue& queue) {
  Ticket everything;
  std::shared_ptr<Borrow> borrow;
  {
    Lock lock;
    if (!queue.Owned() || queue.on_device || ledger::Inherited(lock, queue)) return std::nullopt;
    everything = queue.timeline->Everything(lock);
    if (IsWaited(lock, everything)) return CL_COMPLETE;
    if (queue.timeline->Next(lock, {.follows_all = true}).gated || !IsWaited(lock, queue.attached.Get<Overdue>()) ||
        !flights::Signallers(lock).empty())
      return std::nullopt;
    borrow = BorrowObject(lock, queue);
  }
  cl_event handle = nullptr;
  if (const cl_int error = Driver().clEnqueueMarkerWithWaitList(queue.Get(), 0, nullptr, &handle); error != CL_SUCCESS)
    return error == CL_OUT_OF_HOST_MEMORY ? std::nullopt : std::optional(error);
  const OwnedEvent marker(handle);
  Driver().clFlush(queue.Get());
  if (const cl_int status = StatusWithin(kLongestWait, marker); status <= CL_COMPLETE) return status;
  const Lock lock;
  queue.attached.Get<Overdue>() = {everything};
  return std::nullopt;
}

}  // namespace clsan
