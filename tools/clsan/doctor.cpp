#include "doctor.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <filesystem>
#include <map>
#include <optional>
#include "checked_run.h"
#include "child_process.h"
#include "loaded_opencl.h"
#include "report/report.h"
#include "report/text_format.h"
#include "support/files.h"
#include "support/text.h"
#include "transparency.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kProbeSeconds = 60;

std::string Text(auto query, auto handle, cl_uint name) {
  std::array<char, 1024> text{};
  query(handle, name, text.size() - 1, text.data(), nullptr);
  return Printable(Trim(text.data()));
}

// Leaks a buffer, after a kernel has written past its end. Returns the first OpenCL error.
cl_int PlantFaults(cl_device_id device) {
  // Just past an unaligned size, so that where clsan is not attached it lands in the driver's own padding.
  const char* source = "kernel void overrun(global char* out) { out[100] = 0; }";
  const size_t one = 1;
  cl_int error = CL_SUCCESS;
  cl_context context = CLSAN_LOADED(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, &error);
  cl_command_queue queue = error ? nullptr : CLSAN_LOADED(clCreateCommandQueue)(context, device, 0, &error);
  cl_program program = error ? nullptr : CLSAN_LOADED(clCreateProgramWithSource)(context, 1, &source, nullptr, &error);
  if (!error) error = CLSAN_LOADED(clBuildProgram)(program, 1, &device, "", nullptr, nullptr);
  cl_kernel kernel = error ? nullptr : CLSAN_LOADED(clCreateKernel)(program, "overrun", &error);
  cl_mem buffer = error ? nullptr : CLSAN_LOADED(clCreateBuffer)(context, CL_MEM_READ_WRITE, 100, nullptr, &error);
  if (!error) error = CLSAN_LOADED(clSetKernelArg)(kernel, 0, sizeof(cl_mem), &buffer);
  if (!error) error = CLSAN_LOADED(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
  if (!error) error = CLSAN_LOADED(clFinish)(queue);
  return error;
}

struct Trial {
  bool intercepted;
  bool works;
  std::string verdict;
  std::optional<DeviceRecord> device{};
};

std::vector<std::string> ProbeCommand(size_t platform, size_t device) {
  return {fs::read_symlink("/proc/self/exe"), "doctor", "--probe", Cat(platform), Cat(device)};
}

// The user's driver options apply, so that a way round a fault can be tried.
Options TrialOptions(const std::string& attach) {
  Options given;
  if (const char* text = std::getenv(kOptionsVariable)) ParseOptions(text, given);
  Options options{.attach = attach};
  for (const OptionInfo& option : AllOptions()) {
    if (option.key.starts_with("driver_")) option.Set(options, option.Get(given));
  }
  return options;
}

// Empty for success.
std::string DescribeFailure(int status) {
  if (WIFSIGNALED(status))
    return WTERMSIG(status) == SIGALRM ? Cat("no answer in ", kProbeSeconds, " s")
                                       : Cat("the test died of signal ", WTERMSIG(status));
  if (WEXITSTATUS(status) == TransparencyTest::kWrongResult) return "a wrong result";
  return WEXITSTATUS(status) == 0 ? "" : Cat("the test could not run: OpenCL error -", WEXITSTATUS(status));
}

Trial Try(size_t platform, size_t device, const std::string& attach) {
  const RunResult result = RunChecked({TrialOptions(attach), ProbeCommand(platform, device)});
  if (result.recordings.empty()) return {false, false, "does not work: no call was intercepted"};
  const std::vector<DeviceRecord>& used = result.recordings.front().devices;
  const auto record = used.empty() ? std::nullopt : std::optional(used.front());
  if (result.wait_status != 0) return {true, false, DescribeFailure(result.wait_status), record};
  Symbolizer symbolizer;
  const Report report = BuildReport(result.recordings, symbolizer);
  std::vector<std::string> missed;
  for (const Kind kind : {Kind::kLeak, Kind::kOutOfBoundsWrite}) {
    const auto found = [&](const Finding& finding) { return finding.kind == kind && finding.object == "buffer"; };
    if (std::none_of(report.findings.begin(), report.findings.end(), found))
      missed.push_back(Cat("missed the ", Info(kind).name));
  }
  const bool works = missed.empty();
  for (const Unchecked& skip : report.unchecked) missed.push_back("unchecked: " + FormatUnchecked(skip));
  if (works) missed.insert(missed.begin(), "works");
  return {true, works, Join(missed, "; "), record};
}

// Runs one transparency test bare, and then under clsan.
Trial Compare(size_t platform, size_t device, size_t test) {
  std::vector<std::string> command = ProbeCommand(platform, device);
  command.push_back(Cat(test));
  const int bare = RunToEnd(command, {}).status;
  if (WIFEXITED(bare) && WEXITSTATUS(bare) == TransparencyTest::kDoesNotApply)
    return {false, true, "skipped: the driver lacks it"};
  if (bare != 0) return {false, true, Cat("skipped: it fails without clsan too: ", DescribeFailure(bare))};
  const RunResult result = RunChecked({TrialOptions("both"), command});
  if (result.recordings.empty()) return {false, false, "skipped: no call was intercepted"};
  if (result.wait_status != 0) return {true, false, Cat("DIFFERS under clsan: ", DescribeFailure(result.wait_status))};
  Symbolizer symbolizer;
  const Report report = BuildReport(result.recordings, symbolizer);
  if (report.findings.empty()) return {true, true, "the same under clsan"};
  return {true, false, Cat("FALSE ALARM: ", Printable(Headline(report.findings.front())))};
}

void Print(const std::string& line) { WriteAll(STDOUT_FILENO, line + '\n'); }

struct Diagnosis {
  bool all_work = true;
  bool honours_layers = false;
};

void Examine(size_t platform, size_t device, Diagnosis& diagnosis) {
  std::optional<DeviceRecord> record;
  for (const auto& [attach, name] : {std::pair<std::string, const char*>("both", "clsan PROGRAM  "),
                                     {"preload", "LD_PRELOAD     "},
                                     {"layer", "OPENCL_LAYERS  "}}) {
    const Trial trial = Try(platform, device, attach);
    Print(Cat("    ", name, trial.verdict));
    if (attach == "both") diagnosis.all_work = diagnosis.all_work && trial.works;
    if (attach == "layer") diagnosis.honours_layers = diagnosis.honours_layers || trial.intercepted;
    if (!record) record = trial.device;
  }
  if (record) Print(Cat("    Profile: ", record->family, "\n      ", Join(record->profile, "\n      ")));
  Print("    Transparency:");
  for (size_t test = 0; test < TransparencyTests().size(); ++test) {
    const Trial trial = Compare(platform, device, test);
    Print(Cat("      ", TransparencyTests()[test].name, ": ", trial.verdict));
    diagnosis.all_work = diagnosis.all_work && trial.works;
  }
}

}  // namespace

int Doctor(const DoctorRequest& request) {
  Dl_info loader{};
  if (!CLSAN_LOADED(clGetPlatformIDs) || !dladdr(reinterpret_cast<void*>(CLSAN_LOADED(clGetPlatformIDs)), &loader)) {
    Print("Loader: libOpenCL.so.1 was not found. On Debian, install ocl-icd-libopencl1.");
    return 1;
  }
  if (!request.probe.empty()) {
    alarm(kProbeSeconds);
    cl_device_id device = Devices(Platforms().at(request.probe[0])).at(request.probe[1]);
    if (request.probe.size() == 2) return -PlantFaults(device);
    TransparencyTests()[request.probe[2] % TransparencyTests().size()].run(device);
    return 0;
  }

  Print("clsan " CLSAN_VERSION);
  Print(Cat("Loader: ", Printable(fs::weakly_canonical(loader.dli_fname).string())));
  std::map<const char*, std::string> variables;
  for (const char* variable :
       {kOptionsVariable, "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_LAYERS", "LD_PRELOAD"}) {
    if (const char* value = std::getenv(variable))
      Print(Cat("  ", variable, "=", Printable(variables[variable] = value)));
  }
  const std::vector<cl_platform_id> platforms = Platforms();
  // Loaders cut their lists up in place, and the trials would inherit only the first entry.
  for (const auto& [variable, value] : variables) setenv(variable, value.c_str(), 1);
  size_t devices_tried = 0;
  Diagnosis diagnosis;
  for (size_t p = 0; p < platforms.size(); ++p) {
    const auto ask = CLSAN_LOADED(clGetPlatformInfo);
    Print(Cat("Driver: ", Text(ask, platforms[p], CL_PLATFORM_NAME), " (", Text(ask, platforms[p], CL_PLATFORM_VERSION),
              ")"));
    const std::vector<cl_device_id> devices = Devices(platforms[p]);
    if (devices.empty()) Print("  no device");
    for (size_t d = 0; d < devices.size(); ++d, ++devices_tried) {
      const auto tell = [&](cl_device_info name) { return Text(CLSAN_LOADED(clGetDeviceInfo), devices[d], name); };
      Print(Cat("  Device: ", tell(CL_DEVICE_NAME), " (driver ", tell(CL_DRIVER_VERSION), ")"));
      Examine(p, d, diagnosis);
    }
  }
  Print(devices_tried == 0         ? "No device was found. On Debian, pocl-opencl-icd gives one that runs on the CPU."
        : diagnosis.honours_layers ? "The loader honours layers."
                                   : "The loader ignores layers: use the launcher or LD_PRELOAD.");
  return devices_tried > 0 && diagnosis.all_work ? 0 : 1;
}

}  // namespace clsan
