#include "guards/inspections.h"

#include <chrono>

#include "guards/verdict.h"
#include "runtime/unchecked.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostOutstandingBytes = 256 << 20;

constexpr size_t kMostSpareRoom = 32;

struct Outstanding {
  std::list<Inspection> inspections;  // Under the Lock.
  std::list<Inspection> in_hand;  // Of the collecting thread. An exception must not free what the driver writes into.
  std::vector<std::vector<uint8_t>> spare_room;  // Under the Lock.
  std::atomic<size_t> bytes = 0;
  std::atomic<bool> collecting = false;  // One thread at a time, so that each guard's results are read in order.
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
  cl_int status = CL_INVALID_EVENT;
  Driver().clGetEventInfo(event.Get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

cl_int Status(const Inspection& inspection) {
  return inspection.done ? Status(*inspection.done) : inspection.reported_status->load();
}

void GiveUpEvent(Inspection& inspection) {
  if (!inspection.done) return;
  using Shared = Ref<std::atomic<cl_int>>;
  inspection.reported_status = std::make_shared<std::atomic<cl_int>>(CL_QUEUED);
  const auto on_end = [](cl_event, cl_int status, void* data) {
    **std::unique_ptr<Shared>(static_cast<Shared*>(data)) = status;
  };
  auto* share = new Shared(inspection.reported_status);
  if (Driver().clSetEventCallback(inspection.done->Get(), CL_COMPLETE, on_end, share) != CL_SUCCESS)
    return delete share;

  inspection.done.reset();
}

void Conclude(Inspection& inspection, cl_int status) {
  // Seeing CL_COMPLETE does not make a command's memory visible; a wait does.
  if (status == CL_COMPLETE && inspection.done) status = Driver().clWaitForEvents(1, &inspection.done->Get());
  if (status == CL_COMPLETE) {
    if (!inspection.bands.empty()) Judge(inspection);
  } else {
    NoteSkip(Skip::kInspectionFailed);
  }
  State().bytes -= inspection.weight;

  const Lock lock;
  Guard& guard = *inspection.guard;
  --guard.inspections_under_way;
  if (State().spare_room.size() < kMostSpareRoom) State().spare_room.push_back(std::move(inspection.bands));
  for (Memory* memory : {guard.memory.get(), inspection.memory->root}) {
    Ref<Fence>& fence = memory->usage.fence;
    if (fence && fence->event == inspection.done) fence.reset();
  }
}

bool WorthWaitingFor(const Inspection& inspection, Patience patience) {
  if (patience == Patience::kLast) return true;
  if (patience == Patience::kNone || (patience == Patience::kBrief && inspection.waited_in_vain)) return false;
  Lock lock;
  return IsWaited(lock, inspection.follows);
}

// Leaves in `inspections` those that have not ended.
void ConcludeEnded(std::list<Inspection>& inspections, Patience patience) {
  Clock::time_point deadline = Clock::now() + Limit(patience);
  std::set<const void*> stalled;  // Guards, and in-order queues, with an earlier check still running.
  for (auto next = inspections.begin(); next != inspections.end();) {
    const auto current = next++;
    const Timeline* timeline = current->follows.timeline.get();
    cl_int status = CL_QUEUED;
    const auto ended = [&] { return (status = Status(*current)) <= CL_COMPLETE; };
    if (!stalled.contains(timeline) && !stalled.contains(current->guard.get()) && !ended() &&
        WorthWaitingFor(*current, patience)) {
      current->waited_in_vain = !PollUntil(deadline, ended);
    }
    if (status <= CL_COMPLETE) {
      Conclude(*current, status);
      inspections.erase(current);
      if (patience != Patience::kBrief) deadline = Clock::now() + Limit(patience);
      continue;
    }
    stalled.insert(current->guard.get());
    if (timeline && timeline->InOrder()) stalled.insert(timeline);
    if (patience == Patience::kSettle) GiveUpEvent(*current);
  }
}

}  // namespace

void AwaitInspection(Lock& /*lock*/, Inspection inspection) {
  inspection.weight = inspection.bands.size() + (inspection.contents ? 2 * inspection.contents->after.size() : 0) +
                      (inspection.guard->stands_for ? inspection.memory->size : 0);
  State().bytes += inspection.weight;
  ++inspection.guard->inspections_under_way;
  inspection.unfenced_commands = inspection.guard->unfenced_commands;
  State().inspections.push_back(std::move(inspection));
}

std::vector<uint8_t> RoomForBands(const Layout& layout) {
  std::vector<uint8_t> room;
  if (const Lock lock; !State().spare_room.empty()) {
    room = std::move(State().spare_room.back());
    State().spare_room.pop_back();
  }
  room.clear();
  room.reserve(2 * layout.band);
  for (const Side side : kSides) room.insert(room.end(), layout.Pattern(side).begin(), layout.Pattern(side).end());
  return room;
}

bool InspectionsBackedUp() { return State().bytes > kMostOutstandingBytes; }

void CollectInspections(Patience patience) {
  Outstanding& state = State();
  if (state.bytes == 0 || (CallbackScope::Active() && patience < Patience::kSettle)) return;
  if (!PollUntil(Clock::now() + Limit(patience), [&] { return !state.collecting.exchange(true); })) return;
  {
    const Lock lock;
    state.in_hand.splice(state.in_hand.end(), state.inspections);
  }
  ConcludeEnded(state.in_hand, patience);
  {
    const Lock lock;
    state.inspections.splice(state.inspections.begin(), state.in_hand);
  }
  state.collecting = false;
}

size_t CountInspections(Lock& /*lock*/) { return State().inspections.size(); }

void ForgetInspections() { new (&State()) Outstanding(); }

}  // namespace clsan
