#include "checks/kernels/checked_kernel.h"

#include "checks/kernels/arguments.h"
#include "options/settings.h"
#include "support/own_stack.h"

namespace clsan::kernels {

namespace {

constexpr size_t kMostVerdicts = 4096;
// A launch of a copy may cost as much.
constexpr std::chrono::microseconds kCheapProof(50);
// Each costs a build. The one after these has every check.
constexpr size_t kMostPartialCopies = 3;

bool AnyUnit(const Units& units, bool Rewritten::*property) {
  return std::any_of(units.begin(), units.end(), [&](const auto& unit) { return (*unit).*property; });
}

}  // namespace

std::shared_ptr<CheckedKernel> CheckedKernel::Of(CheckedProgram& program, const KernelInfo& info, Refusal& refusal) {
  if (const Lock lock; program.kernels.contains(info.name)) return program.kernels[info.name];
  Units units;
  OnOwnStack([&] { refusal = program.CollectUnits(info.name, units); });
  if (refusal) return nullptr;
  for (const std::shared_ptr<const Rewritten>& unit : units) {
    const auto found = unit->kernels.find(info.name);
    if (found == unit->kernels.end() || found->second.argument_count != info.argument_count) continue;
    auto made = std::make_shared<CheckedKernel>(program, units, *unit, found->first);
    const Lock lock;
    return program.kernels.emplace(info.name, std::move(made)).first->second;
  }
  refusal = {"the rewriter did not find the kernel that the driver has", "", /*is_lasting=*/true};
  return nullptr;
}

CheckedKernel::CheckedKernel(const CheckedProgram& program, Units units, const Rewritten& unit, const std::string& name)
    : units(std::move(units)),
      unit(unit),
      description(unit.kernels.at(name)),
      has_state(AnyUnit(this->units, &Rewritten::has_state)),
      uses_sub_groups(AnyUnit(this->units, &Rewritten::uses_sub_groups)),
      name_(name) {
  if (ChosenDetectors() != 0) summary.emplace(program, this->units, unit, description, NeedsWholeCopy());
  for (const uint32_t index : proof::ArgumentsThatMatter(unit.model, description)) {
    const auto parameter = std::find_if(description.parameters.begin(), description.parameters.end(),
                                        [&](const BoundedParameter& one) { return one.index == index; });
    inputs_.push_back({index, parameter == description.parameters.end() ? nullptr : &*parameter});
  }
}

uint64_t CheckedKernel::KeyOf(const Kernel& kernel, const Range& range) const {
  uint64_t key = range.dimensions;
  for (cl_uint i = 0; i < range.dimensions; ++i)
    key = Mix(Mix(Mix(key, range.offset[i]), range.global[i]), range.local[i]);
  for (const Input& input : inputs_) key = Mix(key, DigestOf(DescribeArgument(kernel, input.index, input.parameter)));
  return key;
}

const std::shared_ptr<const proof::Verdict>* CheckedKernel::Recall(const Kernel& kernel, const Range& range) const {
  const auto found = verdicts_.find(KeyOf(kernel, range));
  return found == verdicts_.end() ? nullptr : &found->second;
}

std::shared_ptr<const proof::Verdict> CheckedKernel::Judge(const Kernel& kernel, const Range& range) {
  LearnSamplers(kernel, description);
  const uint64_t key = KeyOf(kernel, range);
  {
    const Lock lock;
    if (verdicts_.contains(key)) return verdicts_[key];
    if (last_proof_ > kCheapProof && !CurrentSettings().verify_proofs && !budget_.Spend(last_proof_))
      return std::make_shared<proof::Verdict>();
  }
  const auto start = std::chrono::steady_clock::now();
  std::vector<proof::ArgumentFacts> arguments(kernel.arguments.size());
  for (const Input& input : inputs_) arguments[input.index] = DescribeArgument(kernel, input.index, input.parameter);
  auto verdict = std::make_shared<proof::Verdict>();
  const proof::Scope scope =
      ChosenDetectors() & __clsan_detects_with_shadows ? proof::Scope::kLaunchWithSharing : proof::Scope::kLaunch;
  OnOwnStack([&] { *verdict = proof::Prove(unit.model, description, range, arguments, scope); });
  const Lock lock;
  last_proof_ = std::chrono::duration_cast<Budget::Duration>(std::chrono::steady_clock::now() - start);
  if (verdicts_.size() >= kMostVerdicts) verdicts_.clear();
  return verdicts_[key] = std::move(verdict);
}

std::shared_ptr<const Variant> CheckedKernel::CopyFor(CheckedProgram& program, const proof::Verdict& verdict,
                                                      const WatchPlan& plan, const RequiredSizes& sizes) {
  Recipe recipe{.name = name_, .macros = plan.macros, .local_granule_bits = plan.local_granule_bits};
  if (NeedsWholeCopy()) {
    if (const Lock lock; program.whole_copy) return program.whole_copy;
  } else {
    recipe.kernel = &description;
    recipe.checks = verdict.needed;
    recipe.sizes = sizes;
    for (const auto& [site, checks] : plan.checks) (*recipe.checks)[site] |= checks;
    if (!verdict.is_complete || CurrentSettings().verify_proofs) recipe.checks.reset();
    const Lock lock;
    for (const std::shared_ptr<const Variant>& variant : variants_) {
      if (variant->recipe.Covers(recipe)) return variant;
    }
    // With what earlier launches needed, so that the copies soon cover all that come.
    for (const std::shared_ptr<const Variant>& variant : variants_) {
      if (!variant->recipe.checks || variants_.size() >= kMostPartialCopies) recipe.checks.reset();
      if (!recipe.checks) break;
      for (const auto& [site, checks] : *variant->recipe.checks) (*recipe.checks)[site] |= checks;
    }
  }
  if (CallbackScope::Active()) return nullptr;
  std::shared_ptr<const Variant> built;
  OnOwnStack([&] { built = std::make_shared<const Variant>(program, std::move(recipe)); });
  const Lock lock;
  if (!NeedsWholeCopy()) return variants_.emplace_back(built);
  if (!program.whole_copy) program.whole_copy = built;
  return program.whole_copy;
}

}  // namespace clsan::kernels
