#include "checks/kernels/instrumented_program.h"

#include <algorithm>

#include "checks/kernels/build_options.h"
#include "checks/kernels/driver_macros.h"
#include "checks/kernels/rewriter_process.h"
#include "recorder/unchecked.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// PoCL lists a root device in place of its sub-devices, which share its build. Null if none is listed.
cl_device_id ListedAs(cl_device_id device, auto is_listed) {
  while (device && !is_listed(device))
    device = Query<cl_device_id>(Driver().clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  return device;
}

}  // namespace

std::shared_ptr<InstrumentedProgram> InstrumentedPrograms::For(cl_device_id device) const {
  const auto found = find(ListedAs(device, [&](cl_device_id one) { return contains(one); }));
  return found == end() ? nullptr : found->second;
}

InstrumentedProgram::~InstrumentedProgram() {
  if (context) --context->attached.Get<ProgramCount>();
}

bool InstrumentedProgram::HasState() const {
  return std::any_of(units.begin(), units.end(), [](const auto& unit) { return unit->has_state; });
}

bool InstrumentedProgram::UsesSubGroups() const {
  return std::any_of(units.begin(), units.end(), [](const auto& unit) { return unit->uses_sub_groups; });
}

bool InstrumentedProgram::Choose(Choice wanted) {
  Choice made = Choice::kOpen;
  return !HasState() || choice.compare_exchange_strong(made, wanted) || made == wanted;
}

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
      .source = program.source->Text(),
      .address_bits = Query<cl_uint>(Driver().clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS),
      .is_cpu = (Query<cl_device_type>(Driver().clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
      .is_unit = build.is_unit,
      .cache_folder = CacheFolder()};
  for (const auto& [name, header] : build.headers) {
    if (header && header->source) request.headers.emplace(name, header->source->Text());
  }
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

void Adopt(InstrumentedProgram& copy, Context& context, cl_program handle) {
  copy.program.emplace(handle);
  copy.context = &context;
  ++context.attached.Get<ProgramCount>();
}

void NoteBuildFailure(InstrumentedProgram& copy, cl_device_id device, cl_int error) {
  const auto ask = [&](cl_program program, auto... rest) {
    return Driver().clGetProgramBuildInfo(program, device, rest...);
  };
  const std::string log = copy.program->Get() ? QueryText(ask, copy.program->Get(), CL_PROGRAM_BUILD_LOG) : "";
  const std::string_view rest = std::string_view(log).substr(std::min(log.find("error"), log.size()));
  copy.refusal = Cat("the driver did not build the checked copy: ",
                     rest.empty() ? Cat("error ", error) : rest.substr(0, std::min<size_t>(rest.find('\n'), 200)));
}

void Compile(InstrumentedProgram& copy, Context& context, cl_device_id device, bool is_unit) {
  const cl_icd_dispatch& cl = Driver();
  const Rewritten& unit = *copy.units[0];
  const char* source = unit.source.c_str();
  const std::string options = Cat(Join(unit.flags, " "), " -w");
  cl_int error = CL_SUCCESS;
  cl_program handle = cl.clCreateProgramWithSource(context.Get(), 1, &source, nullptr, &error);
  Adopt(copy, context, handle);
  if (handle)
    error = is_unit ? cl.clCompileProgram(handle, 1, &device, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr)
                    : cl.clBuildProgram(handle, 1, &device, options.c_str(), nullptr, nullptr);
  if (error != CL_SUCCESS) NoteBuildFailure(copy, device, error);
}

// `make` fills in an instrumented copy, or its refusal. Devices that the call does not name keep theirs.
std::shared_ptr<const InstrumentedPrograms> ForEachDevice(const Context& context,
                                                          const std::shared_ptr<const InstrumentedPrograms>& earlier,
                                                          const Build& build, auto make) {
  auto copies = earlier ? std::make_shared<InstrumentedPrograms>(*earlier) : std::make_shared<InstrumentedPrograms>();
  const auto listed = QueryList<cl_device_id>(Driver().clGetContextInfo, context.Get(), CL_CONTEXT_DEVICES);
  const auto is_listed = [&](cl_device_id device) { return std::count(listed.begin(), listed.end(), device) > 0; };
  for (cl_device_id device : listed) {
    const auto names_it = [&](cl_device_id named) { return ListedAs(named, is_listed) == device; };
    if (!build.devices.empty() && std::none_of(build.devices.begin(), build.devices.end(), names_it)) continue;
    std::shared_ptr<InstrumentedProgram>& copy = (*copies)[device];
    const std::string binary_key = copy ? copy->binary_key : "";
    copy = std::make_shared<InstrumentedProgram>();
    copy->binary_key = binary_key;
    // A build that blocks is not allowed there.
    CallbackScope::Active() ? void(copy->refusal = "the program was built inside a callback") : make(*copy, device);
  }
  return copies;
}

}  // namespace

std::shared_ptr<const InstrumentedPrograms> BuildInstrumented(const Program& program, const Build& build) {
  if (!program.context) return nullptr;
  return ForEachDevice(*program.context, CopiesOf(program), build, [&](InstrumentedProgram& copy, cl_device_id device) {
    Rewritten rewritten = program.source ? RewriteSource(program, device, build) : RecallSource(copy.binary_key);
    copy.refusal = rewritten.refusal;
    if (copy.refusal == kNoSource && !copy.binary_key.empty()) copy.remedy = kRebuildFromSource;
    if (rewritten.has_state && MayGoBlind()) copy.refusal = "a vendor's function may reach the program-scope variables";
    if (!copy.refusal.empty()) return;
    copy.units = {std::make_shared<const Rewritten>(std::move(rewritten))};
    Compile(copy, *program.context, device, build.is_unit);
  });
}

std::shared_ptr<const InstrumentedPrograms> LinkInstrumented(Context& context, const Build& build) {
  return ForEachDevice(context, nullptr, build, [&](InstrumentedProgram& copy, cl_device_id device) {
    std::vector<cl_program> handles;
    for (const Program* input : build.inputs) {
      const InstrumentedProgram* part = input && CopiesOf(*input) && CopiesOf(*input)->contains(device)
                                            ? CopiesOf(*input)->at(device).get()
                                            : nullptr;
      copy.refusal = part && !part->refusal.empty() ? part->refusal : !part || !part->program ? kNoSource : "";
      if (part) copy.remedy = part->remedy;
      if (!copy.refusal.empty()) return;
      handles.push_back(part->program->Get());
      copy.units.insert(copy.units.end(), part->units.begin(), part->units.end());
    }
    cl_int error = CL_SUCCESS;
    Adopt(copy, context,
          Driver().clLinkProgram(context.Get(), 1, &device, build.options, static_cast<cl_uint>(handles.size()),
                                 handles.data(), nullptr, nullptr, &error));
    if (error != CL_SUCCESS) NoteBuildFailure(copy, device, error);
  });
}

void RememberBinaries(const Program& program, const unsigned char* const* binaries) {
  if (!CopiesOf(program) || !program.source || CacheFolder().empty()) return;
  auto* const handle = static_cast<cl_program>(program.handle);
  const auto devices = QueryList<cl_device_id>(Driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
  const auto sizes = QueryList<size_t>(Driver().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < std::min(devices.size(), sizes.size()); ++i) {
    const auto copy = CopiesOf(program)->find(devices[i]);
    if (!binaries[i] || sizes[i] == 0 || copy == CopiesOf(program)->end() || !copy->second->refusal.empty()) continue;
    ReplaceFile(Cat(CacheFolder(), "/", BinaryKey(binaries[i], sizes[i])), Encode(*copy->second->units[0]));
  }
}

std::shared_ptr<const InstrumentedPrograms> NoteBinaries(const Binaries& binaries) {
  const auto& [devices, sizes, bytes] = binaries;
  auto copies = std::make_shared<InstrumentedPrograms>();
  for (size_t i = 0; i < devices.size(); ++i) {
    const std::shared_ptr<InstrumentedProgram>& copy = (*copies)[devices[i]] = std::make_shared<InstrumentedProgram>();
    copy->refusal = kNoSource;
    copy->remedy = kRebuildFromSource;
    if (bytes[i]) copy->binary_key = BinaryKey(bytes[i], sizes[i]);
  }
  return copies;
}

}  // namespace clsan::kernels
