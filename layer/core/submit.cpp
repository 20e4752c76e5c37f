#include "core/submit.h"

#include <chrono>
#include <thread>
#include <unordered_map>

#include "core/check.h"
#include "core/flights.h"
#include "core/ledger/ledger.h"
#include "core/padding/image_copies.h"
#include "core/plan.h"
#include "core/waits.h"
#include "recorder/recorder.h"
#include "stacks/stacks.h"

namespace clsan {
namespace {

using Enqueue = absl::FunctionRef<cl_int(WaitList, cl_event*)>;

// A claim lasts for a few calls that do not block. The limit is for a driver that blocks in them all the same.
constexpr std::chrono::seconds kLongestClaim(1);
constexpr size_t kMostRootsSearched = 16;

void FindRoots(Command& command) {
  auto& roots = command.roots;
  std::optional<std::unordered_map<const Memory*, size_t>> places;
  if (command.accesses.size() > kMostRootsSearched) places.emplace();
  for (Access& access : command.accesses) {
    Memory* root = access.memory->root;
    access.root = static_cast<uint32_t>(
        places ? places->try_emplace(root, roots.size()).first->second
               : static_cast<size_t>(std::find(roots.begin(), roots.end(), root) - roots.begin()));
    if (access.root == roots.size()) roots.push_back(root);
  }
}

Gate& GateOf(Lock& lock, Event& event, Call& waiter) {
  if (event.gate) return *event.gate;
  event.gate = MakeRef<Gate>(lock);
  if (event.IsUserEvent()) {
    event.gate->ignores_waits = true;
    event.gate->created = event.created;
    event.gate->first_waiter = waiter.Site();
  }
  return *event.gate;
}

void FindPosition(Lock& lock, Command& command) {
  const Queue& queue = *command.queue;
  Position& position = command.position = queue.timeline->Next(lock, command.fencing);
  cl_uint known_events = 0;
  for (const Ref<Object>& object : command.call.Objects()) {
    Event* event = As<Event>(object.get());
    if (!event) continue;
    // What waits for a failed event may fail too, or never start. So it counts as one that clsan knows nothing of.
    if (!event->cancellable || !queue.context || !queue.context->has_cancelled) ++known_events;
    if (event->ticket.timeline) {
      DependOn(lock, position, event->ticket);
    } else if (!event->known_complete) {
      DependOn(lock, position, GateOf(lock, *event, command.call));
    }
  }
  for (const Ticket& dependency : command.other_dependencies) DependOn(lock, position, dependency);
  if (known_events < command.wait_list.count || command.waits_for_outside)
    DependOn(lock, position, *MakeRef<Gate>(lock));
}

// Whether another thread is enqueueing clsan's own commands on the same memory.
bool IsClaimed(Lock& /*lock*/, const Command& command) {
  return std::any_of(command.roots.begin(), command.roots.end(), [](const Memory* root) {
    return root->usage->claimed_by != std::thread::id() && root->usage->claimed_by != std::this_thread::get_id();
  });
}

void Begin(Command& command) {
  for (std::optional<std::chrono::steady_clock::time_point> deadline;; std::this_thread::yield()) {
    Lock lock;
    if (IsClaimed(lock, command)) {
      if (!deadline) deadline = std::chrono::steady_clock::now() + kLongestClaim;
      if (std::chrono::steady_clock::now() < *deadline) continue;
    }
    if (command.queue) FindPosition(lock, command);
    for (Memory* root : command.roots) ++root->usage->calls_in_progress;
    if (const Launch* launch = command.launch; launch && launch->object) {
      if (launch->footprints && !launch->record->shapes[0].footprints)
        launch->record->shapes[0].footprints = launch->footprints;
      flights::Enter(lock, launch->record);
    }
    PlanImageCopies(lock, command);
    TellChecks<&Check::Submitting>(lock, command);
    if (command.blocking) NoteBlocking(lock, command.call, command.position.gates);
    return;
  }
}

cl_int EnqueueFrom(size_t step, Command& command, Enqueue enqueue, cl_event* done) {
  if (step == command.steps.size()) return enqueue(command.wait_list, done);
  return command.steps[step]->Enqueue([&] { return EnqueueFrom(step + 1, command, enqueue, done); });
}

void TrackEvent(Lock& lock, Command& command, SharedEvent answers_as) {
  const Ref<Event> event = MakeRef<Event>();
  event->answers_as = std::move(answers_as);
  event->handle = *command.event_out;
  event->created = command.mapping ? TwinOf(command.call.Site()) : command.call.Site();
  event->made_by = command.call.Name();
  event->ticket = command.ticket;
  event->cancellable = command.position.gated;
  event->owner = command.queue;
  if (command.launch) event->kernel = command.launch->kernel;
  ledger::Track(lock, event);
}

void Count(Lock& lock, Command& command) {
  const uint64_t number = ++ledger::RunTotals(lock).launches;
  if (command.replayed) return;  // Its records serve every replay.
  LaunchRecord& record = *command.launch->record;
  record.number = number;
  record.kernel_number = ++record.kernel->launches;
  for (Finding& finding : command.findings) finding.launches = {record.Named()};
}

void Accept(Lock& lock, Command& command, SharedEvent answers_as) {
  if (command.queue) command.ticket = command.queue->timeline->Commit(lock, command.position, command.fencing);
  for (const Ref<Object>& object : command.position.gated ? command.call.Objects() : std::span<const Ref<Object>>()) {
    if (const Event* event = As<Event>(object.get()); event && event->gate) event->gate->has_waiters = true;
  }
  if (command.event_out) TrackEvent(lock, command, std::move(answers_as));
  if (command.launch) Count(lock, command);
  if (command.replayed) {
    for (const Launch& launch : *command.replayed) flights::Add(lock, launch.record, command.ticket, 1);
  } else if (command.launch) {
    flights::Add(lock, command.launch->record, command.ticket, 1);
  }
  if (command.AnyLaunch(&Launch::may_signal_host)) flights::AddSignaller(lock, command.ticket);
  for (Memory* root : command.roots) root->usage->pending.Add(lock, command.ticket);
  for (Finding& finding : command.findings) recorder::Raise(std::move(finding));
  for (const auto& step : command.steps) step->Accepted(lock);
  TellChecks<&Check::Submitted>(lock, command);
  command.skips.Note();
  if (command.launch) Plan::Remember(lock, command);
  if (!command.blocking) return;
  MarkWaited(lock, command.ticket);
  NoteWait(lock);
}

}  // namespace

cl_int Submit(Command& command, Enqueue enqueue) {
  FindRoots(command);
  // Not under the Lock, where a check would ask for it.
  if (command.event_out || command.launch || (!command.blocking && (!command.host.empty() || !command.roots.empty())))
    command.call.Site();
  if (command.blocking && command.queue) BeforeWait(*command.queue);
  if (command.launch) TellChecks<&Check::Preparing>(command);
  Begin(command);

  const bool wait_again = command.blocking && command.queue && command.queue->WaitsSkipFlushedCommands();
  bool own_event = wait_again && !command.event_out;
  for (const auto& step : command.steps) {
    step->BeforeEnqueue();
    own_event = own_event || step->CopiesBack() || (!command.event_out && step->NeedsEvent());
  }
  cl_event event = nullptr;
  cl_event* const done = own_event ? &event : command.event_out;
  cl_int error = EnqueueFrom(0, command, enqueue, done);
  if (error == CL_SUCCESS && wait_again) Driver().clWaitForEvents(1, done);

  const SharedEvent command_done = event ? std::make_shared<OwnedEvent>(event) : nullptr;
  SharedEvent all_done = command_done;
  for (const auto& step : command.steps) {
    if (error == CL_SUCCESS) error = step->CopyBack(all_done);
  }
  const bool accepted = error == CL_SUCCESS;
  if (accepted && command.blocking && all_done != command_done) Driver().clWaitForEvents(1, &all_done->Get());
  if (accepted && own_event && command.event_out) Driver().clRetainEvent(*command.event_out = all_done->Get());
  {
    Lock lock;
    if (accepted) {
      Accept(lock, command, all_done == command_done ? nullptr : command_done);
    } else {
      for (const auto& step : command.steps) step->Refused(lock);
    }
    for (Memory* root : command.roots) --root->usage->calls_in_progress;
    if (command.launch && command.launch->object) flights::Leave(lock, *command.launch->record);
  }
  for (const auto& step : command.steps) {
    if (accepted) step->AfterEnqueue(all_done ? all_done->Get() : command.event_out ? *command.event_out : nullptr);
  }
  while (!command.steps.empty()) command.steps.pop_back();
  accepted ? TellChecks<&Check::Enqueued>(command) : TellChecks<&Check::Refused>(command, error);
  command.blocking ? AfterWait() : BeforeReturn();
  return error;
}

VectorClock Predecessors(const Command& command) {
  if (!command.queue) return {};
  Lock lock;
  Position position = command.queue->timeline->Next(lock);
  for (const Ref<Object>& object : command.call.Objects()) {
    if (const Event* event = As<Event>(object.get())) DependOn(lock, position, event->ticket);
  }
  position.clock.Join(lock, {position.timeline->Prefix(), position.after});
  return position.clock;
}

}  // namespace clsan
