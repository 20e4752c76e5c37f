#include "checks/kernels/surveys.h"

#include <unordered_map>

#include "checks/kernels/arguments.h"
#include "checks/kernels/noted_build.h"
#include "support/own_stack.h"

namespace clsan::kernels {
namespace {

using Facts = proof::ArgumentFacts;
using Form = ArgumentValue::Form;

constexpr size_t kMostSurveys = 4096;

Facts DescribeRecorded(const Context& context, const BoundedParameter& parameter, const ArgumentValue& value,
                       Object* object) {
  if (parameter.is_sampler) return {.kind = Facts::Kind::kScalar};
  if (parameter.is_local) return DescribeLocal(context, parameter, value.bits);
  if (const Memory* memory = As<Memory>(object))
    return DescribeMemory(*memory, value.form == Form::kAddress ? value.bits : 0, /*with_access_flags=*/false);
  return {.kind = value.form == Form::kSizeOnly || value.bits == 0 ? Facts::Kind::kNull : Facts::Kind::kUnknown};
}

std::vector<Facts> DescribeLaunch(const KernelDescription& kernel, const LaunchRecord& launch,
                                  const LaunchShape& shape) {
  std::vector<Facts> arguments;
  for (const ArgumentValue& value : shape.values)
    arguments.push_back({Facts::Kind::kScalar, {reinterpret_cast<const char*>(&value.bits), value.size}});
  for (const BoundedParameter& one : kernel.parameters)
    arguments[one.index] =
        DescribeRecorded(*launch.context, one, shape.values[one.index], launch.objects[one.index].get());
  return arguments;
}

// With no alignment, a pointer may be null.
std::vector<Facts> DescribeAnyLaunch(const KernelDescription& kernel) {
  std::vector<Facts> arguments(kernel.argument_count, {Facts::Kind::kScalar});
  for (const BoundedParameter& one : kernel.parameters) {
    if (!one.is_sampler) arguments[one.index] = {.kind = Facts::Kind::kObject, .size = SIZE_MAX / 4};
  }
  return arguments;
}

bool IsExact(const Footprint& footprint) { return footprint.reads.is_exact && footprint.writes.is_exact; }

void AddWitness(Touches& all, const Touches& witness) {
  if (all.is_exact) return;
  all.is_sure = all.is_sure || witness.is_sure;
  all.must.insert(all.must.end(), witness.must.begin(), witness.must.end());
}

class KernelSurveyor : public Surveyor {
 public:
  explicit KernelSurveyor(std::shared_ptr<NotedBuild> build) : build_(std::move(build)) {}

  Survey Find(const LaunchRecord& launch, const LaunchShape& shape, bool driver_is_idle) override {
    bool is_first = false;
    {
      const Lock lock;
      if (const auto known = surveys_.find(shape.digest); known != surveys_.end()) return known->second;
      is_first = surveys_.empty();
    }
    const auto [unit, needs_idle_driver] = build_->Find(*launch.kernel, *launch.context, driver_is_idle);
    if (!unit) return {.gap = Skip::kRaceNoModel, .needs_idle_driver = needs_idle_driver};

    const KernelDescription& kernel = unit->kernels.at(launch.kernel->name);
    uint64_t steps = 0;
    const auto prove = [&](const std::vector<Facts>& arguments, proof::Scope scope) {
      proof::Verdict verdict;
      OnOwnStack([&] { verdict = proof::Prove(unit->model, kernel, shape.range, arguments, scope); });
      steps += verdict.steps;
      return std::move(verdict.footprints);
    };
    // An empty range is proved without a look at the kernel.
    Footprints of_any = is_first && shape.range.WorkItems() != 0
                            ? prove(DescribeAnyLaunch(kernel), proof::Scope::kAnyRange)
                            : Footprints();
    const std::vector<Facts> arguments = DescribeLaunch(kernel, launch, shape);
    Footprints footprints = prove(arguments, proof::Scope::kLaunch);
    if (!std::all_of(footprints.begin(), footprints.end(), IsExact)) {
      const Footprints witness = prove(arguments, proof::Scope::kFirstWorkItem);
      for (size_t i = 0; i < witness.size(); ++i) {
        AddWitness(footprints[i].reads, witness[i].reads);
        AddWitness(footprints[i].writes, witness[i].writes);
      }
    }

    Survey survey{std::make_shared<const Footprints>(std::move(footprints))};
    if (LacksAScalar(unit->model, kernel, shape)) survey.gap = Skip::kRaceWideArgument;
    const Lock lock;
    if (!of_any.empty()) of_any_launch = std::move(of_any);
    if (surveys_.size() >= kMostSurveys) surveys_.clear();
    surveys_[shape.digest] = survey;
    survey.cost = Budget::Duration(2 + steps / 10);
    return survey;
  }

 private:
  static bool LacksAScalar(const proof::Model& model, const KernelDescription& kernel, const LaunchShape& shape) {
    const auto is_wide = [](const ArgumentValue& value) { return value.form == Form::kWide; };
    if (std::none_of(shape.values.begin(), shape.values.end(), is_wide)) return false;
    const std::vector<uint32_t> that_matter = proof::ArgumentsThatMatter(model, kernel);
    return std::any_of(that_matter.begin(), that_matter.end(), [&](uint32_t i) { return is_wide(shape.values[i]); });
  }

  const std::shared_ptr<NotedBuild> build_;
  std::unordered_map<uint64_t, Survey> surveys_;  // By shape, under the Lock.
};

// Of a program; and of a call that builds, as it was before.
struct ProgramSurveys {
  std::shared_ptr<NotedBuild> build;
  std::map<std::string, Ref<Surveyor>> by_kernel{};
  bool differs_by_device = false;
};

}  // namespace

void Surveys::Created(Lock& /*lock*/, Object& object) {
  Kernel* kernel = As<Kernel>(&object);
  ProgramSurveys* program =
      kernel && kernel->owner && kernel->context ? kernel->owner->attached.Find<ProgramSurveys>() : nullptr;
  if (!program || !program->build) return;
  Ref<Surveyor>& surveyor = program->by_kernel[kernel->info->name];
  if (!surveyor) surveyor = MakeRef<KernelSurveyor>(program->build);
  kernel->surveyor = surveyor;
}

void Surveys::Died(Lock& /*lock*/, Object& object) {
  if (object.type == ObjectType::kProgram) object.attached.Get<ProgramSurveys>() = {};
}

void Surveys::Building(Call& call, Program& program, const Build& build) {
  std::vector<std::shared_ptr<NotedBuild>> inputs;
  const Lock lock;
  for (const Program* input : build.inputs) {
    if (input) inputs.push_back(input->attached.Get<ProgramSurveys>().build);
  }
  ProgramSurveys& surveys = program.attached.Get<ProgramSurveys>();
  const bool is_partial =
      program.context && !build.devices.empty() && build.devices.size() < program.context->limits.devices;
  const bool differs =
      is_partial && (surveys.differs_by_device || (surveys.build && !surveys.build->HasOptions(build)));
  call.attached.Get<ProgramSurveys>() = std::exchange(
      surveys,
      {.build = differs ? nullptr : NotedBuild::Of(program, build, std::move(inputs)), .differs_by_device = differs});
}

void Surveys::BuildRefused(Call& call, Program& program) {
  const Lock lock;
  program.attached.Get<ProgramSurveys>() = call.attached.Get<ProgramSurveys>();
}

}  // namespace clsan::kernels
