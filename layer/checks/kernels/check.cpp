// Bad accesses inside kernels. What cannot be proved right at a launch is watched by a checked copy of the kernel.

#include "checks/enable.h"
#include "checks/kernels/arguments.h"
#include "checks/kernels/checked_launch.h"
#include "checks/kernels/coverage.h"
#include "checks/kernels/detectors/definedness.h"
#include "checks/kernels/recorded_launch.h"
#include "checks/kernels/rewriter_process.h"
#include "checks/kernels/surveys.h"
#include "core/kernel_settings.h"
#include "core/readbacks.h"
#include "recorder/standard_error.h"
#include "report/suppressions.h"
#include "support/text.h"

namespace clsan::kernels {
namespace {

// Of a call that builds.
struct EarlierBuilds : std::shared_ptr<const CheckedPrograms> {};

void NoteIfAllocation(Lock& lock, Object& object) {
  const Memory* memory = As<Memory>(&object);
  if (memory && memory->IsPointer() && memory->context) ForgetAllocations(lock, *memory->context);
}

bool IsSelected(const std::string& kernel) {
  const std::string& filter = CurrentSettings().kernel_filter;
  if (filter.empty()) return true;
  const std::vector<std::string_view> patterns = Split(filter, ",|");
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](std::string_view one) { return !Trim(one).empty() && MatchesKernel(Trim(one), kernel); });
}

class Kernels : public Surveys {
 public:
  Kernels() {
    if (const std::string missing = MissingRewriter(); !missing.empty()) Warn(Cat("no kernel checks: ", missing));
  }

  void Created(Lock& lock, Object& object) override {
    Surveys::Created(lock, object);
    NoteIfAllocation(lock, object);
    Kernel* kernel = As<Kernel>(&object);
    if (!kernel) return;
    kernel->attached.Get<KernelStateHolder>() = {std::make_shared<KernelState>(
        KernelState{kernel->owner ? BuildsOf(*kernel->owner) : nullptr, IsSelected(kernel->info->name)})};
    if (!kernel->settings)
      kernel->settings = std::make_shared<KernelSettings>(
          KernelSettings{std::vector<KernelSettings::Argument>(kernel->arguments.size()), {}});
  }

  void Released(Lock& lock, Object& object) override { NoteIfAllocation(lock, object); }

  void Died(Lock& lock, Object& object) override {
    Surveys::Died(lock, object);
    NoteIfAllocation(lock, object);
    if (As<Kernel>(&object)) object.attached.Get<KernelStateHolder>().reset();
    if (As<Program>(&object)) {
      BuildsOf(object).reset();
      // Assigning an empty string would keep its buffer.
      if (GivenSpirv* given = object.attached.Find<GivenSpirv>()) std::string().swap(given->module);
    }
    if (const Memory* memory = As<Memory>(&object)) ForgetDefinedness(lock, *memory);
  }

  void Preparing(Command& command) override {
    const Kernel* kernel = command.launch->object;
    if (kernel && kernel->attached.Get<KernelStateHolder>()) command.AddStep<CheckedLaunch>(command);
  }

  void Submitting(Lock& lock, Command& command) override {
    if ((ChosenDetectors() & __clsan_detects_uninitialized) &&
        !(command.launch && command.launch->has_exact_definedness))
      NoteTransfers(lock, command);
  }

  void Submitted(Lock& lock, Command& command) override {
    if (command.replayed) NoteReplay(lock, command);
  }

  // Only a launch that is proved gets a plan, or one of a kernel that is never checked.
  RoutineShapes WhichShapesAreRoutine(const Plan& plan, uint64_t /*now_ms*/) const override {
    if (!plan.launch.is_proved) return RoutineShapes::kAll;
    const auto* verdict =
        static_cast<const CheckedKernel*>(plan.launch.kept.get())->Recall(*plan.kernel, plan.launch.range);
    if (!verdict || !(*verdict)->IsProved()) return RoutineShapes::kNotThis;
    plan.launch.footprints = {*verdict, &(*verdict)->footprints};
    return RoutineShapes::kThis;
  }

  void Repeated(Lock& lock, const Plan& plan) override {
    if (plan.launch.is_proved) CountCheckedLaunches(lock, plan.repeats, /*are_proved=*/true);
  }

  void BeforeWait(Queue& queue) override { ReadFaultBuffers(queue); }
  void FinishQueue(Queue& queue) override { ReadFaultBuffers(queue); }
  void FinishEverything() override { ReadAllFaultBuffers(); }
  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override { NoteUnreadFaultBuffers(lock); }

  void GiveBack(Context& context) override {
    CollectReadbacks(Patience::kSettle);
    DropSpareFaultBuffers(context);
    if (ChosenDetectors() == 0) return;
    Lock lock;
    DropScratch(lock, context);
    MakeRoomForProgram(lock, context);
  }

  size_t CountOwnObjects(Context& context) override {
    Lock lock;
    return CountFaultBuffers(lock, context) + ShadowBuffer::Count(context) + context.attached.Get<ProgramCount>();
  }

  void Building(Call& call, Program& program, const Build& build) override {
    Surveys::Building(call, program, build);
    if (program.context)
      call.attached.Get<EarlierBuilds>() = {std::exchange(BuildsOf(program), NoteBuild(program, build))};
  }

  void BuildRefused(Call& call, Program& program) override {
    Surveys::BuildRefused(call, program);
    BuildsOf(program) = call.attached.Get<EarlierBuilds>();
  }

  void SpirvGiven(Program& program, std::string_view module) override {
    program.attached.Get<GivenSpirv>().module = module;
  }

  void Specialized(Program& program, cl_uint constant, std::string_view value) override {
    const Lock lock;
    if (GivenSpirv* given = program.attached.Find<GivenSpirv>()) given->specializations[constant] = value;
  }

  void BinariesGiven(Program& program, const Binaries& binaries) override {
    BuildsOf(program) = NoteBinaries(binaries);
  }

  void BinariesTaken(const Program& program, const unsigned char* const* binaries) override {
    RememberBinaries(program, binaries);
  }

  std::optional<cl_int> Record(Call& call, const LaunchRecording& recording) override {
    return recording.kernel.attached.Get<KernelStateHolder>() ? std::optional(RecordLaunch(call, recording))
                                                              : std::nullopt;
  }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& settings) {
  FindRewriter();
  return settings.ChecksKernels() ? std::make_unique<Kernels>() : std::make_unique<Surveys>();
}

}  // namespace clsan::kernels
