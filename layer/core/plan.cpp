#include "core/plan.h"

#include "core/check.h"
#include "core/flights.h"
#include "core/ledger/ledger.h"

namespace clsan {
namespace {

constexpr size_t kMostShapes = 256;

bool CanBePlanned(const Command& command) {
  const Kernel* kernel = command.launch->object;
  return kernel && kernel->Owned() && kernel->indirect.empty() && kernel->indirect_access == 0 && command.queue &&
         command.queue->timeline->TakesPlainCommands() && !command.position.gated && !command.launch->may_signal_host;
}

}  // namespace

void Plan::Remember(Lock& /*lock*/, Command& command) {
  if (!CanBePlanned(command)) return;
  auto& kernel = const_cast<Kernel&>(*command.launch->object);
  Ref<Plan>* place = kernel.plans.Claim(Key(kernel, command.queue->handle, command.call.Site()));
  if (!place || command.plan_expires_ms == 0) return;
  const bool is_new = !*place || (*place)->queue.get() != command.queue;
  if (is_new) *place = MakeRef<Plan>(command, kernel);
  (*place)->skips_ = command.skips;
  (*place)->expires_ms_ = command.plan_expires_ms;
  if (is_new) kernel.plans.DropStaleNowAndThen([](const Plan& plan) { return plan.IsStale(); });
}

Plan::Plan(Command& command, Kernel& kernel)
    : kernel(&kernel),
      queue(command.queue),
      call(command.call.Name()),
      site(command.call.Site()),
      launch(*command.launch),
      accesses(command.accesses),
      roots(command.roots),
      widest(launch.range),
      last{queue->timeline} {
  launch.record.reset();
  for (Access& access : accesses) access.launch = &launch;
  for (const Argument& argument : kernel.arguments) {
    if (argument.object) bound_.push_back(argument.object);
  }
}

bool Plan::IsStale() const {
  return !queue->Owned() ||
         std::any_of(bound_.begin(), bound_.end(), [](const Ref<Object>& object) { return object->Dead(); });
}

bool Plan::Revalidate(const ShardLock& lock) {
  const auto is_free = [](const Memory* root) { return root->usage->claimed_by == std::thread::id(); };
  if (IsStale() || !queue->timeline->TakesPlainCommands() || !std::all_of(roots.begin(), roots.end(), is_free) ||
      !std::all_of(Checks().begin(), Checks().end(), [&](const Check* check) { return check->IsRoutine(*this); }))
    return false;
  last.ancestry = queue->timeline->PlainAncestry();
  // Each shape costs time, and on a lone queue nothing can run beside them.
  keeps_shapes_ = queue->context && queue->context->queues.size() > 1;
  epoch_ = lock.Epoch();
  shape_asked_ms_ = 0;
  return true;
}

bool Plan::AskAboutShape(uint64_t shape, uint64_t now_ms) {
  launch.shape = shape;
  shape_asked_ms_ = 0;
  routine_ = RoutineShapes::kAll;
  for (const Check* check : ChecksWith(&Check::WhichShapesAreRoutine))
    routine_ = std::min(routine_, check->WhichShapesAreRoutine(*this, now_ms));
  if (routine_ == RoutineShapes::kNotThis) return false;
  shape_asked_ms_ = now_ms;
  return true;
}

// A record that has been published is no longer the plan's to change.
void Plan::AddShape(uint64_t shape) {
  if (record_ && !record_is_published_) {
    record_->shapes.back().last_number = counted_number_;
    record_->shapes.emplace_back(*kernel, launch.range, shape);
    return;
  }
  const Ref<LaunchRecord> earlier = std::exchange(record_, MakeRef<LaunchRecord>(*kernel, site, launch.range, shape));
  if (repeats != 0)
    record_->shapes.insert(record_->shapes.begin(), earlier->shapes.back())->last_number = counted_number_;
  record_is_published_ = false;
}

[[gnu::always_inline]] inline void Plan::Count() {
  const uint64_t shape = ShapeOf(*kernel, range_digest_);
  if (std::exchange(recorded_shape_, shape) != shape || !record_) {
    if (!record_ || record_is_published_ || (keeps_shapes_ && record_->shapes.size() < kMostShapes)) {
      AddShape(shape);
    } else {
      record_->last_lost_number = counted_number_;
      LaunchShape& latest = record_->shapes.back();
      if (range_is_new_) latest.range = launch.range;
      latest.digest = shape;
      latest.TakeValues(*kernel);
    }
    if (launch.is_proved) record_->shapes.back().footprints = launch.footprints;
  }
  counted_number_ = last.number;
  if (repeats++ == 0) {
    widest = launch.range;
  } else if (range_is_new_) {
    range_varies = true;
    if (launch.range.Reach() > widest.Reach()) widest = launch.range;
  }
  range_is_new_ = false;
}

void Plan::Refuse(cl_int error, WaitList wait_list) {
  const Ref<Plan> until_done = this;
  Call refused(call, site);
  Command command(refused, queue.get());
  Launch tried{.kernel = launch.kernel, .range = launch.range, .object = kernel.get()};
  tried.record = MakeRef<LaunchRecord>(*kernel, site, tried.range, 0);
  command.launch = &tried;
  command.wait_list = wait_list;
  command.accesses = accesses;
  {
    Lock lock;
    in_flight_ = false;
    Publish(lock);
  }
  TellChecks<&Check::Refused>(command, error);
}

void Plan::End(Ticket* ticket) {
  {
    ShardLock lock(shard_);
    if (queue->timeline->CommitPlain(lock, starts_after_)) {
      in_flight_ = false;
      lock.Changed(*this);
      last.after = starts_after_;
      last.number = starts_after_ + 1;
      if (ticket) *ticket = {last.timeline, starts_after_ + 1, starts_after_, last.ancestry};
      return Count();
    }
  }
  CountLate(ticket);
}

// Another thread's command has come between, or a callback's.
[[gnu::noinline]] void Plan::CountLate(Ticket* ticket) {
  const Ref<Plan> until_done = this;
  Lock lock;
  Position position{.timeline = queue->timeline.get(), .after = starts_after_};
  if (last.ancestry) position.clock = last.ancestry->clock;
  last = queue->timeline->Commit(lock, position);
  if (ticket) *ticket = last;
  in_flight_ = false;
  Count();
  Publish(lock);
}

void Plan::Publish(Lock& lock) {
  self_ = in_flight_ ? this : nullptr;
  if (static_cast<bool>(entered_) != in_flight_) {
    for (Memory* root : roots) in_flight_ ? ++root->usage->calls_in_progress : --root->usage->calls_in_progress;
  }
  if (entered_) flights::Leave(lock, *std::exchange(entered_, nullptr));
  if (in_flight_) flights::Enter(lock, entered_ = MakeRef<LaunchRecord>(*kernel, site, launch.range, 0));
  if (repeats == 0) return;
  ledger::RunTotals(lock).launches += repeats;
  launch.kernel->launches += repeats;
  skips_.Note(repeats);
  for (Memory* root : roots) root->usage->pending.Add(lock, last);
  flights::Add(lock, record_, last, repeats);
  TellChecks<&Check::Repeated>(lock, *this);
  record_is_published_ = true;
  if (record_->shapes.size() > 1 || record_->last_lost_number != 0) record_.reset();
  repeats = 0;
  range_varies = false;
}

}  // namespace clsan
