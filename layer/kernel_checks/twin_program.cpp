#include "kernel_checks/twin_program.h"

#include <algorithm>
#include "kernel_checks/build_options.h"
#include "kernel_checks/driver_macros.h"
#include "kernel_checks/rewriter_process.h"
#include "runtime/unchecked.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan {

namespace {

// PoCL lists a root device in place of its sub-devices, which share its build. Null if none is listed.
cl_device_id ListedAs(cl_device_id device, auto is_listed) {
  while (device && !is_listed(device))
    device = Query<cl_device_id>(Driver().clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  return device;
}

}  // namespace

Ref<Twin> ProgramTwins::For(cl_device_id device) const {
  const auto found = find(ListedAs(device, [&](cl_device_id one) { return contains(one); }));
  return found == end() ? nullptr : found->second;
}

Twin::~Twin() {
  if (context) --context->twin_programs;
}

bool Twin::HasState() const {
  return std::any_of(units.begin(), units.end(), [](const auto& unit) { return unit->has_state; });
}

bool Twin::UsesSubGroups() const {
  return std::any_of(units.begin(), units.end(), [](const auto& unit) { return unit->uses_sub_groups; });
}

bool Twin::Choose(Choice wanted) {
  Choice made = Choice::kOpen;
  return !HasState() || choice.compare_exchange_strong(made, wanted) || made == wanted;
}

namespace kernel_checks {
namespace {

// Each round answers the conditions that the last one's answers uncovered.
constexpr int kMostRounds = 16;
constexpr size_t kLargestRemembered = 256 << 20;
constexpr const char* kNoSource = "the program has no source: it was made from a binary, SPIR-V or built-in kernels";
constexpr const char* kRebuildFromSource =
    "if it keeps a cache of compiled kernels, delete that, so that it builds them from source under clsan";

std::string BinaryKey(const unsigned char* binary, size_t size) {
  return Cat(kCachePrefix, "binary-", CLSAN_VERSION, "-", size, "-", Hex(HashBytes(binary, size)));
}

Rewritten RewriteSource(const Program& program, cl_device_id device, const Build& build) {
  RewriteRequest request{
      .source = *program.source,
      .headers = build.headers,
      .address_bits = Query<cl_uint>(Driver().clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS),
      .is_cpu = (Query<cl_device_type>(Driver().clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
      .is_unit = build.is_unit,
      .cache_folder = CacheFolder()};
  ReadBuildOptions(build.options ? build.options : "", request);
  for (const std::string& flag : request.flags) {
    if (Lowercase(flag).starts_with("-cl-std=clc++")) return {"the source is C++ for OpenCL"};
  }
  RecallDriverMacros(device, request);
  for (int round = 0; round < kMostRounds; ++round) {
    Rewritten rewritten = RunRewriter(request);
    if (rewritten.questions.empty()) return rewritten;
    if (!AskDriverMacros(program.context->Get(), device, rewritten.questions, request)) break;
  }
  return {"the driver's own macros could not be found out"};
}

Rewritten RecallSource(const std::string& binary_key) {
  try {
    if (!binary_key.empty() && !CacheFolder().empty())
      return DecodeRewritten(ReadFile(Cat(CacheFolder(), "/", binary_key), kLargestRemembered));
  } catch (const InputError&) {  // clsan has not seen this binary made.
  }
  return {kNoSource};
}

void Adopt(Twin& twin, Context& context, cl_program handle) {
  twin.program.emplace(handle);
  twin.context = context.Share<Context>();
  ++context.twin_programs;
}

void NoteBuildFailure(Twin& twin, cl_device_id device, cl_int error) {
  const auto ask = [&](cl_program program, auto... rest) {
    return Driver().clGetProgramBuildInfo(program, device, rest...);
  };
  const std::string log = twin.program->Get() ? QueryText(ask, twin.program->Get(), CL_PROGRAM_BUILD_LOG) : "";
  const std::string_view rest = std::string_view(log).substr(std::min(log.find("error"), log.size()));
  twin.refusal = Cat("the driver did not build the checked copy: ",
                     rest.empty() ? Cat("error ", error) : rest.substr(0, std::min<size_t>(rest.find('\n'), 200)));
}

void Compile(Twin& twin, Context& context, cl_device_id device, bool is_unit) {
  const cl_icd_dispatch& cl = Driver();
  const Rewritten& unit = *twin.units[0];
  const char* source = unit.source.c_str();
  const std::string options = Cat(Join(unit.flags, " "), " -w");
  cl_int error = CL_SUCCESS;
  cl_program handle = cl.clCreateProgramWithSource(context.Get(), 1, &source, nullptr, &error);
  Adopt(twin, context, handle);
  if (handle)
    error = is_unit ? cl.clCompileProgram(handle, 1, &device, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr)
                    : cl.clBuildProgram(handle, 1, &device, options.c_str(), nullptr, nullptr);
  if (error != CL_SUCCESS) NoteBuildFailure(twin, device, error);
}

// `make` fills in a twin, or its refusal. Devices that the call does not name keep theirs.
Ref<const ProgramTwins> ForEachDevice(const Context& context, const Ref<const ProgramTwins>& earlier,
                                      const Build& build, auto make) {
  auto twins = earlier ? std::make_shared<ProgramTwins>(*earlier) : std::make_shared<ProgramTwins>();
  const auto listed = QueryList<cl_device_id>(Driver().clGetContextInfo, context.Get(), CL_CONTEXT_DEVICES);
  const auto is_listed = [&](cl_device_id device) { return std::count(listed.begin(), listed.end(), device) > 0; };
  for (cl_device_id device : listed) {
    const auto names_it = [&](cl_device_id named) { return ListedAs(named, is_listed) == device; };
    if (!build.devices.empty() && std::none_of(build.devices.begin(), build.devices.end(), names_it)) continue;
    Ref<Twin>& twin = (*twins)[device];
    const std::string binary_key = twin ? twin->binary_key : "";
    twin = std::make_shared<Twin>();
    twin->binary_key = binary_key;
    // A build that blocks is not allowed there.
    CallbackScope::Active() ? void(twin->refusal = "the program was built inside a callback") : make(*twin, device);
  }
  return twins;
}

}  // namespace

Ref<const ProgramTwins> BuildTwins(const Program& program, const Build& build) {
  if (!program.context) return nullptr;
  return ForEachDevice(*program.context, program.twins, build, [&](Twin& twin, cl_device_id device) {
    Rewritten rewritten = program.source ? RewriteSource(program, device, build) : RecallSource(twin.binary_key);
    twin.refusal = rewritten.refusal;
    if (twin.refusal == kNoSource && !twin.binary_key.empty()) twin.remedy = kRebuildFromSource;
    if (rewritten.has_state && MayGoBlind()) twin.refusal = "a vendor's function may reach the program-scope variables";
    if (!twin.refusal.empty()) return;
    twin.units = {std::make_shared<const Rewritten>(std::move(rewritten))};
    Compile(twin, *program.context, device, build.is_unit);
  });
}

Ref<const ProgramTwins> LinkTwins(Context& context, const Build& build, std::span<const Program* const> inputs) {
  return ForEachDevice(context, nullptr, build, [&](Twin& twin, cl_device_id device) {
    std::vector<cl_program> handles;
    for (const Program* input : inputs) {
      const Twin* part =
          input && input->twins && input->twins->contains(device) ? input->twins->at(device).get() : nullptr;
      twin.refusal = part && !part->refusal.empty() ? part->refusal : !part || !part->program ? kNoSource : "";
      if (part) twin.remedy = part->remedy;
      if (!twin.refusal.empty()) return;
      handles.push_back(part->program->Get());
      twin.units.insert(twin.units.end(), part->units.begin(), part->units.end());
    }
    cl_int error = CL_SUCCESS;
    Adopt(twin, context,
          Driver().clLinkProgram(context.Get(), 1, &device, build.options, static_cast<cl_uint>(handles.size()),
                                 handles.data(), nullptr, nullptr, &error));
    if (error != CL_SUCCESS) NoteBuildFailure(twin, device, error);
  });
}

void RememberBinaries(const Program& program, const unsigned char* const* binaries) {
  if (!program.twins || !program.source || CacheFolder().empty()) return;
  auto* const handle = static_cast<cl_program>(program.handle);
  const auto devices = QueryList<cl_device_id>(Driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
  const auto sizes = QueryList<size_t>(Driver().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < std::min(devices.size(), sizes.size()); ++i) {
    const auto twin = program.twins->find(devices[i]);
    if (!binaries[i] || sizes[i] == 0 || twin == program.twins->end() || !twin->second->refusal.empty()) continue;
    ReplaceFile(Cat(CacheFolder(), "/", BinaryKey(binaries[i], sizes[i])), Encode(*twin->second->units[0]));
  }
}

Ref<const ProgramTwins> NoteBinaries(std::span<const cl_device_id> devices, const size_t* sizes,
                                     const unsigned char* const* binaries) {
  auto twins = std::make_shared<ProgramTwins>();
  for (size_t i = 0; i < devices.size(); ++i) {
    const Ref<Twin>& twin = (*twins)[devices[i]] = std::make_shared<Twin>();
    twin->refusal = kNoSource;
    twin->remedy = kRebuildFromSource;
    if (binaries[i]) twin->binary_key = BinaryKey(binaries[i], sizes[i]);
  }
  return twins;
}

}  // namespace kernel_checks

}  // namespace clsan
