// Calls that the driver has refused and the program has not put right, and commands that fail on the device.

#include <list>

#include "checks/enable.h"
#include "checks/refusals/failure.h"
#include "checks/refusals/refusal.h"
#include "core/flights.h"
#include "core/waits.h"
#include "recorder/recorder.h"

namespace clsan::refusals {
namespace {

using namespace std::chrono_literals;
using Sequel = Refusal::Sequel;

// Each command is compared with all of them.
constexpr size_t kMostOpen = 256;

// The last that the driver has accepted at a site. A tuner's last try has no retry, but it has one of these before it.
struct Accepted {
  bool MakesAProbeOf(const Refusal& refusal) const {
    if (refusal.program) return !refusal.wanted_kernel;
    if (!refusal.launch || !kernel || !IsAboutLimits(refusal.error)) return false;
    const LaunchRecord& refused = *refusal.launch;
    const Range& range = refused.shapes[0].range;
    const bool is_same_work = objects_digest == refusal.objects_digest && global == range.global;
    if (kernel != refused.kernel)
      return kernel->name == refused.kernel->name || objects_digest == refusal.objects_digest;
    if (local != range.local) return is_same_work || !refusal.is_indivisible_range;
    return is_same_work && local_bytes != refused.shapes[0].LocalBytes();
  }

  Ref<const KernelInfo> kernel;  // Null for a build.
  std::array<size_t, 3> global{};
  std::array<size_t, 3> local{};
  uint64_t local_bytes = 0;
  uint64_t objects_digest = 0;
};

// An argument changes no result until the program tries to launch its kernel.
bool MattersByItself(const Refusal& refusal) { return !refusal.kernel; }

// Of a program.
struct FailedBuild : std::optional<Finding> {};

class Refusals : public Check {
 public:
  void Refused(Command& command, cl_int error) override {
    Context* context = command.queue ? command.queue->context : nullptr;
    if (context && MayTellOfAFailure(error)) {
      command.call.Site();
      Lock lock;
      if (context->has_failed || context->has_cancelled) return;
      if (error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
          (command.blocking && !flights::AreAllWaited(lock, context)))
        return NoteFailure(lock, &command.call, context, nullptr, error);
    }
    if (const Lock lock; command.launch && command.launch->object) {
      Drop([&](const Refusal& open) {
        const bool is_its_argument = open.kernel.get() == command.launch->object;
        if (is_its_argument) recorder::Raise(open.finding);
        return is_its_argument;
      });
    }
    if (std::optional<Refusal> refusal = Refusal::Of(command, error)) Open(std::move(*refusal));
  }

  void ArgumentRefused(Call& call, const RefusedArgument& argument, cl_int error) override {
    Open(Refusal::Of(call, argument, error));
  }

  void ArgumentMended(Lock& /*lock*/, const Kernel& kernel, cl_uint index) override {
    Drop([&](const Refusal& refusal) { return refusal.kernel.get() == &kernel && refusal.index == index; });
  }

  void Built(Call& call, const Program& program, const Build& /*build*/, cl_int error) override {
    const StackId site = call.Site();
    std::optional<Refusal> refusal =
        error == CL_SUCCESS ? std::nullopt : std::optional(Refusal::Of(call, program, error));
    {
      const Lock lock;
      program.attached.Get<FailedBuild>() = {refusal ? std::optional(refusal->finding) : std::nullopt};
      if (!refusal) {
        accepted_.try_emplace(site);
        return Drop([&](const Refusal& open) { return open.IsPutRightByBuilding(program); });
      }
    }
    Open(std::move(*refusal));
  }

  void NotExecutable(Call& call, const Program& program, const char* kernel) override {
    Refusal refusal = Refusal::Of(call, program, CL_INVALID_PROGRAM_EXECUTABLE);
    refusal.wanted_kernel = kernel ? kernel : "";
    {
      const Lock lock;
      Drop([&](const Refusal& open) { return open.program.get() == &program; });
      if (const std::optional<Finding>& build = program.attached.Get<FailedBuild>()) {
        refusal.finding = *build;
        refusal.finding.history.insert(refusal.finding.history.begin(),
                                       {"asked for a kernel all the same", call.Site()});
      }
    }
    Open(std::move(refusal));
  }

  void Created(Lock& /*lock*/, Object& object) override {
    if (const Kernel* kernel = open_.empty() ? nullptr : As<Kernel>(&object))
      Drop([&](const Refusal& open) { return open.wanted_kernel == kernel->info->name; });
  }

  void Failed(Lock& lock, Call* call, Context& context, const Event* event, cl_int error) override {
    if (context.has_failed) return;
    Drop([&](const Refusal& refusal) { return refusal.context == &context && MayTellOfAFailure(refusal.error); });
    recorder::Raise(DescribeFailure(lock, call, context, event, error));
  }

  void Submitted(Lock& /*lock*/, Command& command) override {
    if (const Launch* launch = command.launch; launch && launch->object) {
      Accepted& accepted = accepted_[command.call.Site()];
      if (accepted.kernel.get() != launch->kernel) accepted.kernel = launch->kernel;
      accepted.global = launch->range.global;
      accepted.local = launch->range.local;
      accepted.local_bytes = launch->record->shapes[0].LocalBytes();
      accepted.objects_digest = launch->object->objects_digest;
    }
    Drop([&](Refusal& refusal) {
      const Sequel sequel = refusal.After(command);
      if (sequel == Sequel::kGoesPast) recorder::Raise(refusal.finding);
      return sequel != Sequel::kUnrelated;
    });
  }

  void Recorded(Lock& lock, Command& command) override { Submitted(lock, command); }

  bool IsRoutine(const Plan& plan) const override {
    return std::none_of(open_.begin(), open_.end(), [&](const Refusal& refusal) { return refusal.Concerns(plan); });
  }

  void Exit(Lock& lock, std::vector<Finding>& findings) override {
    Crashing(lock, findings);
    Drop([](const Refusal&) { return true; });
  }

  void Crashing(Lock& /*lock*/, std::vector<Finding>& findings) override {
    for (const Refusal& refusal : open_) {
      if (MattersByItself(refusal)) findings.push_back(refusal.finding);
    }
  }

  void Forked(Lock& /*lock*/) override { open_.clear(); }

 private:
  // A tuner may be refused by the thousand, and each suspicion writes two records.
  static constexpr Budget::Duration kCostOfSuspicion = 50us;

  void Open(Refusal refusal) {
    const Lock lock;
    const auto before = accepted_.find(refusal.finding.sites[0].stack);
    if (before != accepted_.end() && before->second.MakesAProbeOf(refusal)) return;
    const auto like =
        std::find_if(open_.begin(), open_.end(), [&](const Refusal& open) { return open.IsLike(refusal); });
    if (like != open_.end()) return void(++like->finding.count);
    if (open_.size() == kMostOpen) {
      if (MattersByItself(open_.front())) recorder::Raise(open_.front().finding);
      Drop([oldest = &open_.front()](const Refusal& open) { return &open == oldest; });
    }
    refusal.is_suspected = MattersByItself(refusal) && budget_.Spend(kCostOfSuspicion);
    if (refusal.is_suspected) recorder::Suspect(refusal.finding, /*still_holds=*/true);
    open_.push_back(std::move(refusal));
  }

  void Drop(auto test) {
    for (auto refusal = open_.begin(); refusal != open_.end();) {
      const bool goes = test(*refusal);
      if (goes && refusal->is_suspected) recorder::Suspect(std::move(refusal->finding), /*still_holds=*/false);
      refusal = goes ? open_.erase(refusal) : std::next(refusal);
    }
  }

  std::list<Refusal> open_;
  std::unordered_map<StackId, Accepted> accepted_;
  Budget budget_{256 * kCostOfSuspicion, 0.001};
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Refusals>(); }

}  // namespace clsan::refusals
