#include "checks/kernels/route.h"

#include "checks/kernels/arguments.h"
#include "checks/kernels/group_sizes.h"
#include "core/kernel_settings.h"
#include "options/settings.h"

namespace clsan::kernels {

namespace {

using Choice = CheckedProgram::Choice;

}  // namespace

Route::Route(const Kernel& kernel, const Queue* queue, Launch& launch, bool may_change)
    : kernel_(kernel), queue_(queue), launch_(launch), state_(kernel.attached.Get<KernelStateHolder>()) {
  if (queue && queue->context == kernel.context && state_->builds) program_ = state_->builds->For(queue->device);
  launch.checks_itself = true;
  if (Refusal found = Find(may_change)) Refuse(std::move(found));
}

Route::~Route() { CloseCopy(); }

Refusal Route::Find(bool may_change) {
  if (!program_) return {"clsan did not see the program built for this device", "", /*is_lasting=*/true};
  const bool may_be_bound = program_->choice == Choice::kCopy;
  if (!may_be_bound && !state_->is_selected) return {"kernel_filter does not match its name", "", /*is_lasting=*/true};
  Refusal failure;
  checked = CheckedKernel::Of(*program_, *kernel_.info, failure);
  if (!checked) return failure;
  if (ArgumentsUnseen()) return {"a function that clsan does not know may have set its arguments"};
  if (may_change && !(may_be_bound && checked->has_state)) return {kMayBeUpdated, "enqueue it directly"};
  if (!kernel_.settings->HasAllArguments()) return {"clsan did not see all of its arguments set"};
  if (checked->has_state && !may_be_bound) {
    if (MayGoBlind()) return {"a vendor's function may reach the program-scope variables"};
    // It could not go back to the original if a later kernel's sizes differed.
    if (checked->uses_sub_groups && !kernel_.context->limits.all_cpus)
      return {"its program has both sub-groups and variables of its own"};
    if (program_->choice == Choice::kOriginal)
      return {"its program has variables of its own, and one of its launches could not be checked", "",
              /*is_lasting=*/true};
  }

  verdict = checked->Judge(kernel_, launch_.range);
  if (!may_change) launch_.footprints = {verdict, &verdict->footprints};
  if (checked->summary)
    watch = WatchPlan::Of(kernel_, checked->unit, checked->description, *checked->summary, *verdict);
  launch_.is_proved =
      verdict->IsProved() && !watch.needs_copy && !checked->has_state && !CurrentSettings().verify_proofs;
  if (launch_.is_proved) return {};
  RequiredSizes sizes;
  if (const Lock lock; checked->needed_sizes.contains(launch_.range.local))
    sizes = checked->needed_sizes[launch_.range.local];
  failure = OpenCopy(sizes);
  return failure || checked->has_state ? failure : KeepSizes();
}

Refusal Route::OpenCopy(const RequiredSizes& sizes) {
  CloseCopy();
  variant_ = checked->CopyFor(*program_, *verdict, watch, sizes);
  if (!variant_) return {kInCallback};
  if (!variant_->program) return {variant_->failure};
  if (const Lock lock; auto idle = state_->idle_copies.extract(variant_.get())) copy_ = std::move(idle.mapped());
  if (!copy_)
    copy_ = std::make_shared<OwnedKernel>(
        Driver().clCreateKernel(variant_->program->Get(), kernel_.info->name.c_str(), nullptr));
  return {Copy() ? "" : "the driver refused the checked copy or its extra arguments"};
}

void Route::CloseCopy() {
  if (!Copy()) return copy_.reset();
  const Lock lock;
  state_->idle_copies.emplace(variant_.get(), std::move(copy_));
}

Refusal Route::Demand(const RequiredSizes& sizes) {
  {
    const Lock lock;
    checked->needed_sizes[launch_.range.local] = sizes;
  }
  return OpenCopy(sizes);
}

// The program may have sized its data by what the original answers, or its sums may round otherwise in other groups.
Refusal Route::KeepSizes() {
  if (checked->description.sees_groups && launch_.range.local[0] == 0) {
    local_size_ = SuggestedLocalSize(kernel_.Get(), *queue_, launch_.range);
    if (!LocalSize() && LargestGroup(Copy(), *queue_) != LargestGroup(kernel_.Get(), *queue_))
      return {"the driver might give the checked copy other work-groups, which could change its results",
              "give the launch a local size"};
  }
  if (!checked->uses_sub_groups) return {};
  const size_t original = SubGroupSize(kernel_.Get(), *queue_, launch_.range);
  const auto differs = [&] { return SubGroupSize(Copy(), *queue_, launch_.range) != original; };
  if (!differs()) return {};
  if (variant_->recipe.sizes == RequiredSizes() && !Demand({.sub_group = original}) && !differs()) return {};
  return {"the driver gave the checked copy another sub-group size, which could change its results",
          "check it on a CPU driver"};
}

// Its checks take registers, which a compiler that knows the size of the groups does without.
bool Route::Retry(cl_int error) {
  const RequiredSizes sizes{variant_->recipe.sizes.sub_group, RequirableLocalSize(launch_.range, *queue_)};
  return (error == CL_OUT_OF_RESOURCES || error == CL_INVALID_WORK_GROUP_SIZE) && !checked->NeedsWholeCopy() &&
         sizes != variant_->recipe.sizes && !Demand(sizes);
}

std::optional<LaunchFacts> Route::PrepareCopy(StackId site, SkipSet& skips) {
  LaunchFacts facts{kernel_.info, checked->units, site, kernel_.owner->created, launch_.range};
  facts.reports_nan = watch.detectors & __clsan_detects_nan;
  if (CurrentSettings().verify_proofs && verdict->is_complete) facts.claim = {verdict, &checked->unit};
  if (!SetArguments(kernel_, checked->description, Copy(), &facts, skips)) return std::nullopt;
  return facts;
}

bool Route::IsBoundToCopy() const {
  return checked && checked->has_state && program_->choice == Choice::kCopy && kernel_.settings->HasAllArguments();
}

void Route::Refuse(Refusal why) {
  refusal = std::move(why);
  launch_.checks_itself = launch_.has_exact_definedness = false;
  CloseCopy();
}

void Route::Commit() {
  if (program_ && (checked ? checked->has_state : static_cast<bool>(refusal)))
    program_->Choose(refusal ? Choice::kOriginal : Choice::kCopy);
}

}  // namespace clsan::kernels
