#include "checks/refusals/refusal.h"

#include "core/plan.h"
#include "driver/error_names.h"
#include "support/text.h"

namespace clsan::refusals {
namespace {

using Sequel = Refusal::Sequel;
using Use = Access::Use;

std::string Headline(const std::string& what, cl_int error, const std::string& reason) {
  return Cat(what, " was refused with ", ErrorName(error), reason.empty() ? "" : ": ", reason);
}

bool Writes(const Command& command, const Access& access) {
  return command.mapping ? command.mapping->Writes() : access.use != Use::kReads;
}

bool HasSameMemory(const LaunchRecord& refused, const LaunchRecord& accepted) {
  return std::all_of(refused.objects.begin(), refused.objects.end(), [&](const Ref<Object>& object) {
    return !As<Memory>(object.get()) || std::count(accepted.objects.begin(), accepted.objects.end(), object) > 0;
  });
}

bool HasSameScalars(const LaunchShape& a, const LaunchShape& b) {
  return std::equal(a.values.begin(), a.values.end(), b.values.begin(), b.values.end(),
                    [](const auto& x, const auto& y) { return x.bits == y.bits; });
}

// To fit its groups. Any other range is other work, and the refused one was lost.
bool IsRounded(const LaunchShape& refused, const LaunchShape& accepted) {
  for (size_t i = 0; i < refused.range.dimensions; ++i) {
    const auto [low, high] = std::minmax(refused.range.global[i], accepted.range.global[i]);
    if (high - low >= refused.range.local[i]) return false;
  }
  return HasSameScalars(refused, accepted);
}

bool MayWrite(const LaunchRecord& launch, const Memory* root) {
  for (uint32_t i = 0; i < launch.objects.size(); ++i) {
    const Memory* memory = As<Memory>(launch.objects[i].get());
    const Parameter* parameter = launch.kernel->FindParameter(i);
    if (memory && memory->root == root && !(memory->flags & CL_MEM_READ_ONLY) &&
        !(parameter && parameter->points_to_const))
      return true;
  }
  return false;
}

// A plainer kernel for the same job, as against the next step of a pipeline, which would read what the first had left.
bool IsFallback(const LaunchRecord& refused, const LaunchRecord& accepted) {
  size_t buffers = 0;
  for (uint32_t i = 0; i < accepted.objects.size(); ++i) {
    const Memory* memory = As<Memory>(accepted.objects[i].get());
    const Parameter* parameter = accepted.kernel->FindParameter(i);
    buffers += memory ? 1 : 0;
    if (memory && parameter && parameter->is_only_stored_to && MayWrite(refused, memory->root)) return true;
  }
  return buffers > 1 && refused.objects == accepted.objects;
}

bool IsRetry(const Refusal& refusal, const LaunchRecord& accepted) {
  const LaunchRecord& refused = *refusal.launch;
  const bool is_limit = IsAboutLimits(refusal.error) && !refusal.is_indivisible_range;
  if (refused.kernel->name != accepted.kernel->name) return is_limit && IsFallback(refused, accepted);
  const LaunchShape& before = refused.shapes[0];
  const LaunchShape& now = accepted.shapes[0];
  const bool is_regrouped = refused.kernel != accepted.kernel || before.range.local != now.range.local;
  if (refusal.is_indivisible_range)
    return HasSameMemory(refused, accepted) && before.range.offset == now.range.offset &&
           (is_regrouped || IsRounded(before, now));
  // A tuner may make new buffers for each try.
  const bool is_tuned =
      is_limit && refused.site == accepted.site &&
      (is_regrouped || before.LocalBytes() != now.LocalBytes() || refusal.error == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return is_tuned || HasSameMemory(refused, accepted);
}

Sequel AfterLaunch(const Refusal& refusal, const Command& accepted) {
  if (accepted.launch) return IsRetry(refusal, *accepted.launch->record) ? Sequel::kPutsRight : Sequel::kUnrelated;
  const auto takes_result = [&](const Access& access) {
    const bool is_download = accepted.mapping || !accepted.host.empty();
    return is_download && !Writes(accepted, access) && MayWrite(*refusal.launch, access.memory->root);
  };
  return std::any_of(accepted.accesses.begin(), accepted.accesses.end(), takes_result) ? Sequel::kGoesPast
                                                                                       : Sequel::kUnrelated;
}

}  // namespace

bool IsAboutLimits(cl_int error) {
  return error == CL_INVALID_WORK_GROUP_SIZE || error == CL_INVALID_WORK_ITEM_SIZE || error == CL_OUT_OF_RESOURCES ||
         error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_MAP_FAILURE;
}

// NVIDIA's driver has codes of its own, far below those of any extension.
bool MayTellOfAFailure(cl_int error) {
  constexpr cl_int kNvidiaFault = -9999;
  return error == CL_OUT_OF_RESOURCES || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
         error == CL_INVALID_COMMAND_QUEUE || error == CL_DEVICE_NOT_AVAILABLE || error == kNvidiaFault;
}

std::optional<Refusal> Refusal::Of(const Command& command, cl_int error) {
  const Access* main = command.launch || command.accesses.empty() ? nullptr : &command.accesses.front();
  for (const Access& access : command.accesses) {
    if (main && access.use == Use::kWrites && !access.memory->IsPointer()) main = &access;
  }
  const bool loses_order =
      error == CL_INVALID_EVENT_WAIT_LIST || error == CL_INVALID_EVENT || error == CL_INVALID_CONTEXT;
  const bool loses_work =
      command.launch || !command.host.empty() || error == CL_INVALID_KERNEL || error == CL_INVALID_MEM_OBJECT;
  if (main ? main->use == Use::kMoves : !loses_work && !loses_order) return std::nullopt;
  const Reason reason = ExplainCommand(command, error);
  const Kernel* kernel = command.launch ? command.launch->object : nullptr;
  const StackId site = command.call.Site();

  const Lock lock;
  const Object* subject = reason.culprit ? reason.culprit : main ? main->memory : static_cast<const Object*>(kernel);
  Refusal refusal{subject ? FindingAbout(Kind::kInvalidCall, *subject) : Finding{.kind = Kind::kInvalidCall}, error,
                  command.queue ? command.queue->context : nullptr};
  refusal.is_replay = command.is_replay;
  Finding& finding = refusal.finding;
  finding.message =
      Headline(kernel ? Cat("the launch of ", Mention(*kernel)) : command.call.Name(), error, reason.text);
  finding.sites = {{kernel ? "launched" : "called", site}};
  if (reason.culprit) finding.history = {{kCreated, subject->created}};
  if (reason.culprit && error == CL_INVALID_CONTEXT && subject->context) {
    finding.history.push_back({"its context created", subject->context->created});
    finding.history.push_back({"the queue created", command.queue->created});
  }
  if (kernel) {
    finding.kernels = {kernel->info->name};
    finding.details = command.launch->record->DescribeArguments();
    if (command.launch->range.dimensions != 0)
      finding.details.insert(finding.details.begin(), command.launch->range.Describe());
    refusal.launch = command.launch->record;
    refusal.objects_digest = kernel->objects_digest;
    refusal.is_indivisible_range = reason.is_indivisible_range;
  } else if (main) {
    refusal.root = main->memory->root;
    refusal.extent = main->extent;
    refusal.writes = Writes(command, *main);
  }
  if (reason.is_indivisible_range)
    finding.hint =
        "round the global size up to a multiple and test the id in the kernel, or leave the local size to the driver";
  return refusal;
}

Refusal Refusal::Of(Call& call, const RefusedArgument& argument, cl_int error) {
  const Kernel& kernel = argument.kernel;
  const StackId site = call.Site();
  const Lock lock;
  Refusal refusal{.finding = FindingAbout(Kind::kInvalidCall, kernel),
                  .error = error,
                  .context = kernel.context,
                  .kernel = &kernel,
                  .index = argument.index};
  refusal.finding.message = Headline(Cat(kernel.info->MentionArgument(argument.index), " of ", Mention(kernel)), error,
                                     ExplainArgument(argument, error));
  refusal.finding.names.push_back(Cat("argument ", argument.index));
  refusal.finding.sites = {{"set", site}};
  return refusal;
}

Refusal Refusal::Of(Call& call, const Program& program, cl_int error) {
  const std::string log = FirstBuildError(program);
  const StackId site = call.Site();
  const Lock lock;
  Refusal refusal{.finding = FindingAbout(Kind::kInvalidCall, program),
                  .error = error,
                  .program = &program,
                  .source = program.source};
  const char* otherwise = error == CL_INVALID_PROGRAM_EXECUTABLE ? "the program has not been built" : "";
  refusal.finding.message = Headline(call.Name(), error, log.empty() ? otherwise : log);
  refusal.finding.sites = {{"called", site}};
  refusal.finding.history = {{kCreated, program.created}};
  return refusal;
}

Sequel Refusal::After(const Command& accepted) {
  if (launch) return AfterLaunch(*this, accepted);
  // It may fall back on enqueueing the commands one by one.
  if (is_replay && (accepted.is_replay || accepted.launch)) return Sequel::kPutsRight;
  // It has kernels that work, and has not missed these.
  if (program && !wanted_kernel && accepted.launch) return Sequel::kPutsRight;
  if (kernel && accepted.launch && accepted.launch->object == kernel.get()) {
    if (index < kernel->arguments.size())
      finding.details = {"the kernel was then launched with the value that had been set before"};
    finding.history = {{"launched", accepted.call.Site()}};
    return Sequel::kGoesPast;
  }
  if (!root) return Sequel::kUnrelated;
  if (IsAboutLimits(error) && accepted.call.Site() == finding.sites[0].stack) return Sequel::kPutsRight;
  Sequel sequel = Sequel::kUnrelated;
  for (const Access& access : accepted.accesses) {
    if (access.memory->root != root.get()) continue;
    if (!access.launch && access.use != Use::kMoves && Writes(accepted, access) == writes &&
        (extent.Empty() || extent.Overlaps(access.extent)))
      return Sequel::kPutsRight;
    if (access.launch) sequel = Sequel::kGoesPast;
  }
  return sequel;
}

// A program that has asked for a kernel wanted this very source. Any other may have been a test of the compiler.
bool Refusal::IsPutRightByBuilding(const Program& built) const {
  return program && (!wanted_kernel || program.get() == &built ||
                     (source && built.source && source->Text() == built.source->Text()));
}

bool Refusal::Concerns(const Plan& plan) const {
  return kernel.get() == plan.kernel.get() || std::count(plan.roots.begin(), plan.roots.end(), root.get()) > 0 ||
         (launch && (launch->kernel->name == plan.launch.kernel->name || IsAboutLimits(error))) ||
         (program && !wanted_kernel) || is_replay;
}

bool Refusal::IsLike(const Refusal& other) const {
  return finding.sites[0].stack == other.finding.sites[0].stack && finding.kernels == other.finding.kernels &&
         error == other.error && kernel == other.kernel && index == other.index && root == other.root &&
         program == other.program && (!launch || (other.launch && launch->objects == other.launch->objects));
}

}  // namespace clsan::refusals
