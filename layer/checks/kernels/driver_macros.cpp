#include "checks/kernels/driver_macros.h"

#include "core/readbacks.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

constexpr size_t kLongestAnswer = 256 << 10;
constexpr std::chrono::seconds kLongestWait(20);

struct Known {
  std::map<std::string, std::string> defined;
  std::set<std::string> undefined;
  std::map<std::string, bool> yields_to_option;
  bool has_generic_pointers = false;
};

Known& KnownFor(const Lock& /*lock*/, cl_device_id device, const RewriteRequest& request) {
  struct ByBuild : std::map<std::pair<cl_device_id, std::vector<std::string>>, Known> {};
  return Immortal<ByBuild>()[{device, request.flags}];
}

// It writes "+" if pointers are generic, or else "-", and then a line "NAME (expansion)" for each name that is defined.
// The parentheses protect commas.
std::string ProbeSource(const std::vector<std::string>& names) {
  std::string source =
      "#define __CLSAN_QUOTE(x) #x\n#define __CLSAN_SPELL(x) __CLSAN_QUOTE((x))\n__constant char __clsan_text[] = "
      "\"\"\n";
  for (const std::string& name : names)
    source += Cat("#ifdef ", name, "\n\"", name, " \" __CLSAN_SPELL(", name, ") \"\\n\"\n#endif\n");
  return Cat(source, R"(;
__kernel void clsan_probe(__global char* out) {
  int own;
  out[0] = __builtin_types_compatible_p(__typeof__(&own), int*) ? '-' : '+';
  for (uint i = 0; i < sizeof __clsan_text && i < )",
             kLongestAnswer - 2, "; ++i) out[i + 1] = __clsan_text[i];\n}\n");
}

std::optional<std::string> RunProbe(cl_context context, cl_device_id device, const std::string& source,
                                    const std::string& options) {
  const cl_icd_dispatch& cl = Driver();
  const char* text = source.c_str();
  const OwnedProgram program(cl.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
  if (!program.Get() || cl.clBuildProgram(program.Get(), 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
    return std::nullopt;
  auto answer = std::make_unique<char[]>(kLongestAnswer);
  const OwnedKernel kernel(cl.clCreateKernel(program.Get(), "clsan_probe", nullptr));
  const OwnedBuffer out(cl.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kLongestAnswer, answer.get(), nullptr));
  // A queue of its own, because the program's may be held up.
  const Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue(
      cl.clCreateCommandQueue(context, device, 0, nullptr));
  const size_t one = 1;
  cl_event read = nullptr;
  if (!kernel.Get() || !out.Get() || !queue.Get() ||
      cl.clSetKernelArg(kernel.Get(), 0, sizeof(cl_mem), &out.Get()) != CL_SUCCESS ||
      cl.clEnqueueNDRangeKernel(queue.Get(), kernel.Get(), 1, nullptr, &one, &one, 0, nullptr, nullptr) != CL_SUCCESS ||
      cl.clEnqueueReadBuffer(queue.Get(), out.Get(), CL_FALSE, 0, kLongestAnswer, answer.get(), 0, nullptr, &read) !=
          CL_SUCCESS)
    return std::nullopt;
  cl.clFlush(queue.Get());
  if (WaitAtMost(kLongestWait, OwnedEvent(read))) return answer.get();
  std::ignore = answer.release();  // The driver may yet write to it.
  return std::nullopt;
}

bool IsDefinedByOption(const RewriteRequest& request, const std::string& name) {
  return request.definitions.find(Cat("#define ", name, " ")) != std::string::npos;
}

}  // namespace

void RecallDriverMacros(cl_device_id device, RewriteRequest& request) {
  const Lock lock;
  const Known& known = KnownFor(lock, device, request);
  request.driver_macros = known.defined;
  request.not_driver_macros = known.undefined;
  request.has_generic_pointers = known.has_generic_pointers;
}

bool AskDriverMacros(cl_context context, cl_device_id device, const std::vector<std::string>& names,
                     RewriteRequest& request) {
  const std::optional<std::string> answer =
      RunProbe(context, device, ProbeSource(names), Cat(Join(request.flags, " "), " -w"));
  if (!answer || answer->empty() || answer->size() == kLongestAnswer - 1) return false;
  {
    const Lock lock;
    Known& known = KnownFor(lock, device, request);
    known.has_generic_pointers = answer->front() == '+';
    for (const std::string_view line : Split(std::string_view(*answer).substr(1), "\n")) {
      const size_t body = line.find(" (");
      if (body != std::string_view::npos)
        known.defined.emplace(line.substr(0, body), Trim(line.substr(body + 2, line.size() - body - 3)));
    }
    for (const std::string& name : names) {
      if (!known.defined.contains(name)) known.undefined.insert(name);
    }
  }
  RecallDriverMacros(device, request);
  return true;
}

// PoCL's header comes after the options, and NVIDIA's before them.
bool SettleClashingMacros(cl_context context, cl_device_id device, RewriteRequest& request) {
  constexpr const char* kMark = "12345";
  for (const auto& [name, body] : request.driver_macros) {
    if (!IsDefinedByOption(request, name)) continue;
    std::optional<bool> yields;
    if (const Lock lock; KnownFor(lock, device, request).yields_to_option.contains(name))
      yields = KnownFor(lock, device, request).yields_to_option[name];
    if (!yields) {
      if (CallbackScope::Active()) return false;
      const std::optional<std::string> answer =
          RunProbe(context, device, ProbeSource({name}), Cat(Join(request.flags, " "), " -w -D", name, "=", kMark));
      if (!answer) return false;
      const Lock lock;
      yields = KnownFor(lock, device, request).yields_to_option[name] = answer->find(kMark) != std::string::npos;
    }
    if (*yields) request.overridden_macros.insert(name);
  }
  return true;
}

}  // namespace clsan::kernels
