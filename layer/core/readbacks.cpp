#include "core/readbacks.h"

#include <chrono>
#include <list>
#include <set>
#include <thread>

#include "recorder/unchecked.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostOutstandingBytes = 256 << 20;

struct Outstanding {
  std::list<std::unique_ptr<Readback>> readbacks;  // Under the Lock.
  std::list<std::unique_ptr<Readback>>
      in_hand;  // Of the collecting thread. An exception must not free what the driver writes into.

  std::atomic<size_t> bytes = 0;
  std::atomic<bool> collecting = false;  // One thread at a time, so that each subject's results are read in order.
};

Outstanding& State() { return Immortal<Outstanding>(); }

Clock::duration Limit(Patience patience) {
  if (patience == Patience::kNone || CallbackScope::Active()) return 0ms;
  return patience == Patience::kBrief ? 5ms : 2000ms;
}

template <class Condition>
bool PollUntil(Clock::time_point deadline, Condition condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (Clock::now() >= deadline) return false;
    if (tries < 200) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(100us);
    }
  }
  return true;
}

cl_int Status(const OwnedEvent& event) {
  cl_int status = CL_QUEUED;  // If the query fails, the driver may still be writing.
  Driver().clGetEventInfo(event.Get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

cl_int Status(const Readback& readback) {
  return readback.done ? Status(*readback.done) : readback.reported_status->load();
}

void GiveUpEvent(Readback& readback) {
  if (!readback.done) return;
  using Shared = std::shared_ptr<std::atomic<cl_int>>;
  readback.reported_status = std::make_shared<std::atomic<cl_int>>(CL_QUEUED);
  const auto on_end = [](cl_event, cl_int status, void* data) {
    **std::unique_ptr<Shared>(static_cast<Shared*>(data)) = status;
  };
  auto* share = new Shared(readback.reported_status);
  if (Driver().clSetEventCallback(readback.done->Get(), CL_COMPLETE, on_end, share) != CL_SUCCESS) return delete share;

  readback.done.reset();
}

void Conclude(Readback& readback, cl_int status) {
  // Seeing CL_COMPLETE does not make a command's memory visible; a wait does.
  if (status == CL_COMPLETE && readback.done) status = Driver().clWaitForEvents(1, &readback.done->Get());
  if (status != CL_COMPLETE) NoteSkip(Skip::kInspectionFailed);
  readback.Conclude(status == CL_COMPLETE);
  State().bytes -= readback.weight;
}

bool WorthWaitingFor(const Readback& readback, Patience patience) {
  if (patience == Patience::kLast) return true;
  if (patience == Patience::kNone || (patience == Patience::kBrief && readback.waited_in_vain)) return false;
  Lock lock;
  return IsWaited(lock, readback.follows);
}

// Leaves in `readbacks` those that have not ended.
void ConcludeEnded(std::list<std::unique_ptr<Readback>>& readbacks, Patience patience) {
  Clock::time_point deadline = Clock::now() + Limit(patience);
  std::set<const void*> stalled;  // Subjects, and in-order queues, with an earlier check still running.
  for (auto next = readbacks.begin(); next != readbacks.end();) {
    const auto place = next++;
    Readback* current = place->get();
    const Timeline* timeline = current->follows.timeline.get();
    cl_int status = CL_QUEUED;
    const auto ended = [&] { return (status = Status(*current)) <= CL_COMPLETE; };
    if (!stalled.contains(timeline) && !stalled.contains(current->subject) && !ended() &&
        WorthWaitingFor(*current, patience)) {
      current->waited_in_vain = !PollUntil(deadline, ended);
    }
    if (status <= CL_COMPLETE) {
      Conclude(*current, status);
      readbacks.erase(place);
      if (patience != Patience::kBrief) deadline = Clock::now() + Limit(patience);
      continue;
    }
    stalled.insert(current->subject);
    if (timeline && timeline->InOrder()) stalled.insert(timeline);
    if (patience == Patience::kSettle) GiveUpEvent(*current);
  }
}

}  // namespace

void AwaitReadback(Lock& /*lock*/, std::unique_ptr<Readback> readback) {
  State().bytes += readback->weight;
  State().readbacks.push_back(std::move(readback));
}

cl_int StatusWithin(std::chrono::milliseconds limit, const OwnedEvent& event) {
  cl_int status = CL_QUEUED;
  PollUntil(Clock::now() + limit, [&] { return (status = Status(event)) <= CL_COMPLETE; });
  return status;
}

bool WaitAtMost(std::chrono::milliseconds limit, const OwnedEvent& event) {
  return StatusWithin(limit, event) <= CL_COMPLETE && Driver().clWaitForEvents(1, &event.Get()) == CL_SUCCESS;
}

bool ReadbacksBackedUp() { return State().bytes > kMostOutstandingBytes; }

void CollectReadbacks(Patience patience) {
  Outstanding& state = State();
  if (state.bytes == 0 || (CallbackScope::Active() && patience < Patience::kSettle)) return;
  if (!PollUntil(Clock::now() + Limit(patience), [&] { return !state.collecting.exchange(true); })) return;
  {
    const Lock lock;
    state.in_hand.splice(state.in_hand.end(), state.readbacks);
  }
  ConcludeEnded(state.in_hand, patience);
  {
    const Lock lock;
    state.readbacks.splice(state.readbacks.begin(), state.in_hand);
  }
  state.collecting = false;
}

void AbandonReadbacks(Lock& lock) {
  for (const auto& readback : State().readbacks) readback->Abandon(lock);
}

void ForgetReadbacks() { new (&State()) Outstanding(); }

}  // namespace clsan
