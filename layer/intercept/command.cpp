#include "intercept/command.h"

#include <chrono>

#include "guards/command_checks.h"
#include "guards/schedule.h"
#include "host/loans.h"
#include "host/maps.h"
#include "host/uninitialized.h"
#include "kernel_checks/logbook.h"
#include "objects/census.h"
#include "objects/ledger.h"
#include "objects/stranded.h"
#include "runtime/journal.h"

namespace clsan {
namespace {

// A claim lasts for a few calls that do not block. The limit is for a driver that blocks in them all the same.
constexpr std::chrono::seconds kLongestClaim(1);

}  // namespace

void NoteWait(Lock& lock) {
  census::NoteWait(lock);
  host::ReturnLoans(lock);
  host::WatchReadyMaps(lock);
}

void BeforeWait(Queue& queue) {
  kernel_checks::ReadLogbooks(queue);
  guards::BeforeWait(queue);
}

void FinishChecks(Queue& queue) {
  kernel_checks::ReadLogbooks(queue);
  guards::FinishChecks(queue);
}

void Command::UseNamedMemory(Access::Use use) {
  for (const Ref<Object>& object : call.Objects()) {
    if (Memory* memory = As<Memory>(object.get())) accesses.push_back(Access::Of(*memory, use));
  }
}

std::vector<Ticket> Command::Predecessors() const {
  if (!queue) return {};
  Lock lock;
  const Position next = queue->timeline->Next(lock);
  std::vector<Ticket> tickets = next.dependencies;
  tickets.push_back({queue->timeline, next.after, next.after});
  for (const Ref<Object>& object : call.Objects()) {
    if (const Event* event = As<Event>(object.get())) tickets.push_back(event->ticket);
  }
  return tickets;
}

void Command::TakeUpSignals() {
  const Lock lock;
  for (const Ref<Object>& object : call.Objects()) {
    if (Semaphore* semaphore = As<Semaphore>(object.get()))
      other_dependencies.push_back(std::exchange(semaphore->signal, {}));
  }
  waits_for_outside = other_dependencies.empty() || std::any_of(other_dependencies.begin(), other_dependencies.end(),
                                                                [](const Ticket& signal) { return !signal.timeline; });
}

void Command::LeaveSignals() {
  const Lock lock;
  for (const Ref<Object>& object : call.Objects()) {
    if (Semaphore* semaphore = As<Semaphore>(object.get())) semaphore->signal = ticket;
  }
}

void Command::FindPosition(Lock& lock) {
  position = queue->timeline->Next(lock, fencing);
  cl_uint known_events = 0;
  for (const Ref<Object>& object : call.Objects()) {
    Event* event = As<Event>(object.get());
    if (!event) continue;
    // What waits for a failed event may fail too, or never start. So it counts as one that clsan knows nothing of.
    if (!event->cancellable || !queue->context || !queue->context->has_cancelled) ++known_events;
    if (event->ticket.timeline) {
      DependOn(lock, position, event->ticket);
    } else if (!event->known_complete) {
      if (!event->gate) {
        event->gate = std::make_shared<Gate>();
        if (event->IsUserEvent()) {
          event->gate->created = event->created;
          event->gate->first_waiter = call.Site();
        }
      }
      DependOn(lock, position, event->gate);
    }
  }
  for (const Ticket& dependency : other_dependencies) DependOn(lock, position, dependency);
  if (known_events < wait_list.count || waits_for_outside) DependOn(lock, position, std::make_shared<Gate>());
}

// False if another thread is enqueueing clsan's own commands on the same memory.
bool Command::Begin(Lock& lock, bool impatient) {
  for (const Memory* root : roots) {
    const std::thread::id claimant = root->usage.claimed_by;
    if (claimant != std::thread::id() && claimant != std::this_thread::get_id() && !impatient) return false;
  }
  if (queue) FindPosition(lock);
  for (Memory* root : roots) ++root->usage.calls_in_progress;
  return true;
}

void Command::TrackEvent(Lock& lock, Ref<OwnedEvent> answers_as) {
  auto event = std::make_shared<Event>();
  event->answers_as = std::move(answers_as);
  event->handle = *event_out_;
  event->created = call.Site();
  event->made_by = call.Name();
  event->ticket = ticket;
  event->cancellable = position.gated;
  if (queue) event->owner = queue->shared_from_this();
  if (launch) event->kernel = launch->kernel->shared_from_this();
  ledger::Track(lock, event);
}

cl_int Command::Submit(FunctionRef<cl_int(WaitList, cl_event*)> enqueue) {
  bool lends = !host.empty();
  for (const Access& access : accesses) {
    if (std::find(roots.begin(), roots.end(), access.memory->root) == roots.end()) roots.push_back(access.memory->root);
    lends = lends || access.memory->IsPointer() || access.memory->root->more->host_pointer;
  }
  if (event_out_ || launch || (lends && !blocking)) call.Site();
  if (blocking && queue) BeforeWait(*queue);

  WaitWatch watch;
  std::optional<guards::CommandChecks> checks(std::in_place, *this);
  std::vector<Finding> findings;  // They count only if the driver accepts the command.
  std::vector<Ref<Loan>> loans;
  for (std::optional<std::chrono::steady_clock::time_point> deadline;; std::this_thread::yield()) {
    Lock lock;
    if (Begin(lock, deadline && std::chrono::steady_clock::now() > *deadline)) {
      checks->Plan(lock);
      host::CheckAgainstMaps(lock, *this, findings);
      host::CheckInitialized(lock, *this, findings);
      if (lends) loans = host::PrepareLoans(lock, *this);
      if (blocking && position.gated) {
        watch.Watch(lock, call, position.gates);
        watch.Watch(lock, call, queue->timeline->ClosedGatesBefore(lock, position.after));
      }
      break;
    }
    if (!deadline) deadline = std::chrono::steady_clock::now() + kLongestClaim;
  }
  checks->BeforeEnqueue();
  if (blocking) checks->LetOthersIn();

  cl_event event = nullptr;
  const bool wait_again = blocking && queue && queue->WaitsSkipFlushedCommands();
  const bool own_event = checks->CopiesBack() || (!event_out_ && (wait_again || checks->NeedsEvent()));
  cl_event* const done = own_event ? &event : event_out_;
  cl_int error = enqueue(wait_list, done);
  if (error == CL_SUCCESS && wait_again) Driver().clWaitForEvents(1, done);
  const Ref<OwnedEvent> command_done = event ? std::make_shared<OwnedEvent>(event) : nullptr;
  Ref<OwnedEvent> all_done = command_done;
  if (error == CL_SUCCESS) error = checks->CopyBack(all_done);
  if (error == CL_SUCCESS && blocking && all_done != command_done) Driver().clWaitForEvents(1, &all_done->Get());
  if (error == CL_SUCCESS && own_event && event_out_) Driver().clRetainEvent(*event_out_ = all_done->Get());
  {
    Lock lock;
    if (error == CL_SUCCESS) {
      if (queue) ticket = queue->timeline->Commit(lock, position, fencing);
      if (event_out_) TrackEvent(lock, all_done == command_done ? nullptr : command_done);
      if (launch) ++ledger::RunTotals(lock).launches;
      for (Memory* root : roots) root->usage.pending.Add(lock, ticket);
      for (Finding& finding : findings) journal::Raise(std::move(finding));
      if (lends) host::StartLoans(lock, *this, loans, ticket);
      checks->Accepted(lock);
      if (blocking) {
        MarkWaited(lock, ticket);
        NoteWait(lock);
      }
    } else {
      checks->Refused(lock);
    }
    for (Memory* root : roots) --root->usage.calls_in_progress;
  }
  if (error == CL_SUCCESS)
    checks->AfterEnqueue(all_done ? all_done->Get() : event_out_ ? *event_out_ : nullptr, ticket);
  checks.reset();
  if (blocking) guards::AfterWait();
  return error;
}

}  // namespace clsan
