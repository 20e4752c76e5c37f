#include "checks/kernels/checked_program.h"

#include <algorithm>

#include "checks/kernels/detectors/watch_plan.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/rewriting.h"

namespace clsan::kernels {

namespace {

constexpr const char* kNoSource = "the program has no source: it was made from a binary or built-in kernels";
constexpr const char* kMixedLink = "the program was linked from both source and SPIR-V";
constexpr const char* kRebuildFromSource =
    "if it keeps a cache of compiled kernels, delete that, so that it builds them from source under clsan";

// PoCL lists a root device in place of its sub-devices, which share its build. Null if none is listed.
cl_device_id ListedAs(cl_device_id device, auto is_listed) {
  while (device && !is_listed(device))
    device = Query<cl_device_id>(Driver().clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  return device;
}

void DescribeLink(const Build& build, CheckedProgram& linked) {
  if (build.options) linked.link_options = build.options;
  for (const Program* input : build.inputs) {
    if (!input || !BuildsOf(*input) || !BuildsOf(*input)->contains(linked.device))
      return void(linked.refusal = {kNoSource});
    linked.inputs.push_back(BuildsOf(*input)->at(linked.device));
  }
  if (std::none_of(linked.inputs.begin(), linked.inputs.end(), std::mem_fn(&CheckedProgram::IsSpirv))) return;
  // The rewriter links SPIR-V itself.
  std::vector<SpirvUnit> units;
  for (const std::shared_ptr<CheckedProgram>& input : std::exchange(linked.inputs, {})) {
    if (!input->IsSpirv()) return void(linked.refusal = input->refusal ? input->refusal : Refusal{kMixedLink});
    units.insert(units.end(), input->request.spirv.begin(), input->request.spirv.end());
  }
  linked.request = kernels::RequestFor(linked.device, "", "", /*is_unit=*/true, linked.refusal.reason);
  linked.request.spirv = std::move(units);
  linked.request.link_options = linked.link_options.value_or("");
}

void DescribeBuild(const Program& program, const Build& build, CheckedProgram& built) {
  if (program.source) {
    built.request = CaptureBuild(program, built.device, build, built.refusal.reason);
  } else if (const GivenSpirv* given = program.attached.Find<GivenSpirv>()) {
    built.request = kernels::RequestFor(built.device, "", "", build.is_unit, built.refusal.reason);
    const Lock lock;
    built.request.spirv.push_back({given->module, given->specializations, build.options ? build.options : ""});
  } else if (built.binary_key.empty()) {
    built.refusal = {kNoSource};
  } else if (std::optional<RewriteRequest> request = RecallBuild(built.binary_key)) {
    built.request = std::move(*request);
  } else {
    built.refusal = {kNoSource, kRebuildFromSource};
  }
}

}  // namespace

std::shared_ptr<CheckedProgram> CheckedPrograms::For(cl_device_id device) const {
  const auto found = find(ListedAs(device, [&](cl_device_id one) { return contains(one); }));
  return found == end() ? nullptr : found->second;
}

void CheckedProgram::Choose(Choice wanted) {
  Choice open = Choice::kOpen;
  choice.compare_exchange_strong(open, wanted);
}

int CheckedProgram::CompiledDetectors() const {
  return ChosenDetectors() & (context->profile.shadows ? ~0 : ~__clsan_detects_with_shadows) &
         (IsSpirv() ? ~__clsan_detects_uninitialized : ~0);
}

RewriteRequest CheckedProgram::RequestFor(std::string_view kernel) const {
  RewriteRequest whole = request;
  whole.detectors = CompiledDetectors();
  whole.may_vote_inside_loops = context->profile.votes_inside_loops;
  whole.computes_global_ids =
      context->profile.stale_global_ids &&
      !Query<cl_bool>(Driver().clGetDeviceInfo, device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
  if (IsSpirv()) whole.kernel = kernel;
  return whole;
}

Refusal CheckedProgram::CollectUnits(const std::string& kernel, Units& units) {
  if (refusal) return {refusal.reason, refusal.remedy, /*is_lasting=*/true};
  for (const std::shared_ptr<CheckedProgram>& input : inputs) {
    if (Refusal part = input->CollectUnits(kernel, units)) return part;
  }
  if (!inputs.empty()) return {};
  {
    const Lock lock;
    const bool is_shared = rewritten && (!IsSpirv() || rewritten->kernels.contains(kernel));
    if (is_shared || rewritten_kernels.contains(kernel))
      return {units.emplace_back(is_shared ? rewritten : rewritten_kernels[kernel])->refusal, "", /*is_lasting=*/true};
  }
  std::optional<Rewritten> made = Rewrite(*context, device, RequestFor(kernel));
  if (!made) return {kInCallback};
  {
    const Lock lock;
    std::shared_ptr<const Rewritten>& kept = IsSpirv() && !made->has_state ? rewritten_kernels[kernel] : rewritten;
    if (!kept) kept = std::make_shared<const Rewritten>(std::move(*made));
  }
  return CollectUnits(kernel, units);
}

// Devices that the call does not name keep what they had.
std::shared_ptr<const CheckedPrograms> NoteBuild(const Program& program, const Build& build) {
  auto builds =
      BuildsOf(program) ? std::make_shared<CheckedPrograms>(*BuildsOf(program)) : std::make_shared<CheckedPrograms>();
  const auto listed = QueryList<cl_device_id>(Driver().clGetContextInfo, program.context->Get(), CL_CONTEXT_DEVICES);
  const auto is_listed = [&](cl_device_id device) { return std::count(listed.begin(), listed.end(), device) > 0; };
  for (cl_device_id device : listed) {
    const auto names_it = [&](cl_device_id named) { return ListedAs(named, is_listed) == device; };
    if (!build.devices.empty() && std::none_of(build.devices.begin(), build.devices.end(), names_it)) continue;
    std::shared_ptr<CheckedProgram>& built = (*builds)[device];
    const std::string binary_key = built ? built->binary_key : "";
    built = std::make_shared<CheckedProgram>();
    built->context = program.context;
    built->device = device;
    built->binary_key = binary_key;
    build.inputs.empty() ? DescribeBuild(program, build, *built) : DescribeLink(build, *built);
  }
  return builds;
}

std::shared_ptr<const CheckedPrograms> NoteBinaries(const Binaries& binaries) {
  const auto& [devices, sizes, bytes] = binaries;
  auto builds = std::make_shared<CheckedPrograms>();
  for (size_t i = 0; i < devices.size(); ++i) {
    const std::shared_ptr<CheckedProgram>& unbuilt = (*builds)[devices[i]] = std::make_shared<CheckedProgram>();
    unbuilt->refusal = {kNoSource, kRebuildFromSource};
    if (bytes[i]) unbuilt->binary_key = BinaryKey(bytes[i], sizes[i]);
  }
  return builds;
}

void RememberBinaries(const Program& program, const unsigned char* const* binaries) {
  if (!BuildsOf(program)) return;
  auto* const handle = static_cast<cl_program>(program.handle);
  const auto devices = QueryList<cl_device_id>(Driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
  const auto sizes = QueryList<size_t>(Driver().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < std::min(devices.size(), sizes.size()); ++i) {
    const auto built = BuildsOf(program)->find(devices[i]);
    if (binaries[i] && sizes[i] != 0 && built != BuildsOf(program)->end() && !built->second->refusal &&
        (program.source || built->second->IsSpirv()))
      RememberBuild(BinaryKey(binaries[i], sizes[i]), built->second->request);
  }
}

}  // namespace clsan::kernels
