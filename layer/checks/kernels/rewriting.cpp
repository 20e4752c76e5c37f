#include "checks/kernels/rewriting.h"

#include <unistd.h>

#include "checks/kernels/build_options.h"
#include "checks/kernels/driver_macros.h"
#include "checks/kernels/includes.h"
#include "checks/kernels/rewriter_process.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// Each round answers the conditions that the last one's answers uncovered.
constexpr int kMostRounds = 16;
constexpr size_t kLargestEntry = 256 << 20;

std::string KeyOf(std::string_view kind, std::string_view bytes) {
  return Cat(kind, "-", CLSAN_VERSION, "-", bytes.size(), "-", Hex(HashBytes(bytes.data(), bytes.size())));
}

// An entry starts with a digest of the rest, since the prover trusts a model's numbers.
void WriteEntry(const std::string& key, const std::string& bytes) {
  if (!CacheFolder().empty())
    ReplaceFile(Cat(CacheFolder(), "/", kCachePrefix, key), Cat(KeyOf("", bytes), "\n", bytes));
}

// Empty if it is missing or damaged.
template <class Message>
std::optional<Message> ReadEntry(const std::string& key, Message (*decode)(std::string_view)) {
  try {
    const std::string entry =
        CacheFolder().empty() ? "" : ReadFile(Cat(CacheFolder(), "/", kCachePrefix, key), kLargestEntry);
    const std::string_view bytes = std::string_view(entry).substr(entry.find('\n') + 1);
    if (entry.starts_with(Cat(KeyOf("", bytes), "\n"))) return decode(bytes);
  } catch (const InputError&) {
  }
  return std::nullopt;
}

// What its macros can depend on. Drivers take further build options from variables.
std::string DescribeDriver(cl_device_id device) {
  std::string text;
  for (const cl_device_info name : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS})
    text += QueryText(Driver().clGetDeviceInfo, device, name);
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view variable = *entry;
    const std::string name = Lowercase(variable.substr(0, variable.find('=')));
    if (name.find("cl") != std::string::npos && !name.starts_with("clsan") &&
        name.find("client") == std::string::npos && name != "opencl_layers")
      text += variable;
  }
  return text;
}

std::optional<Rewritten> RunInRounds(const Context& context, cl_device_id device, RewriteRequest request) {
  request.cache_folder = CacheFolder();
  if (!request.spirv.empty()) return RunRewriter(request);
  RecallDriverMacros(device, request);
  for (int round = 0; round < kMostRounds; ++round) {
    if (!SettleClashingMacros(context.Get(), device, request)) break;
    Rewritten rewritten = RunRewriter(request);
    if (rewritten.questions.empty()) return rewritten;
    if (CallbackScope::Active() || !AskDriverMacros(context.Get(), device, rewritten.questions, request)) break;
  }
  if (CallbackScope::Active()) return std::nullopt;
  return Rewritten{"the driver's own macros could not be found out"};
}

}  // namespace

RewriteRequest RequestFor(cl_device_id device, const std::string& source, std::string_view options, bool is_unit,
                          std::string& refusal) {
  RewriteRequest request{
      .source = source,
      .address_bits = Query<cl_uint>(Driver().clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS),
      .is_cpu = (Query<cl_device_type>(Driver().clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
      .is_unit = is_unit};
  ReadBuildOptions(options, request);
  for (const std::string& flag : request.flags) {
    if (Lowercase(flag).starts_with("-cl-std=clc++")) refusal = "the source is C++ for OpenCL";
  }
  return request;
}

RewriteRequest CaptureBuild(const Program& program, cl_device_id device, const Build& build, std::string& refusal) {
  RewriteRequest request =
      RequestFor(device, program.source->Text(), build.options ? build.options : "", build.is_unit, refusal);
  for (const auto& [name, header] : build.headers) {
    if (header && header->source) request.headers.emplace(name, header->source->Text());
  }
  if (!refusal.empty() || KeepIncludes(request, WorkingFolder())) return request;

  request.collects_files = true;
  Rewritten answer =
      RunInRounds(*program.context, device, request).value_or(Rewritten{"the program was built inside a callback"});
  request.collects_files = false;
  request.files = std::move(answer.files);
  refusal = answer.refusal;
  return request;
}

std::optional<Rewritten> Rewrite(const Context& context, cl_device_id device, RewriteRequest request) {
  const std::string key = KeyOf("source", Cat(DescribeRewriter(), DescribeDriver(device), Encode(request)));
  std::optional<Rewritten> rewritten = ReadEntry(key, DecodeRewritten);
  if (rewritten) return rewritten;
  rewritten = RunInRounds(context, device, std::move(request));
  if (rewritten && rewritten->refusal.empty()) WriteEntry(key, Encode(*rewritten));
  return rewritten;
}

std::optional<Rewritten> RewriteForAnyDriver(RewriteRequest request) {
  request.is_for_any_driver = true;
  const std::string key = KeyOf("source", Cat(DescribeRewriter(), Encode(request)));
  std::optional<Rewritten> rewritten = ReadEntry(key, DecodeRewritten);
  if (!rewritten) {
    request.cache_folder = CacheFolder();
    rewritten = RunRewriter(request);
    rewritten->source = {};
    if (rewritten->refusal.empty()) WriteEntry(key, Encode(*rewritten));
  }
  return rewritten->refusal.empty() && rewritten->questions.empty() ? std::move(rewritten) : std::nullopt;
}

std::string BinaryKey(const unsigned char* binary, size_t size) {
  return KeyOf("binary", {reinterpret_cast<const char*>(binary), size});
}

void RememberBuild(const std::string& binary_key, const RewriteRequest& request) {
  WriteEntry(binary_key, Encode(request));
}

std::optional<RewriteRequest> RecallBuild(const std::string& binary_key) {
  return ReadEntry(binary_key, DecodeRequest);
}

}  // namespace clsan::kernels
