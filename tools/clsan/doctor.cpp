#include "doctor.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <filesystem>
#include <map>
#include "checked_run.h"
#include "report/report.h"
#include "support/files.h"
#include "support/local_library.h"
#include "support/text.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kProbeSeconds = 60;

// Opened here and not linked, so that the rest of the command works on a machine with no OpenCL.
const LocalLibrary& Loader() {
  static const LocalLibrary loader("libOpenCL.so.1");
  return loader;
}

#define CLSAN_LOADED(function) Loader().Find<decltype(function)>(#function)

template <class Handle>
std::vector<Handle> List(auto ask) {
  cl_uint count = 0;
  if (ask(0U, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  ask(count, handles.data(), nullptr);
  return handles;
}

std::vector<cl_platform_id> Platforms() { return List<cl_platform_id>(CLSAN_LOADED(clGetPlatformIDs)); }

std::vector<cl_device_id> Devices(cl_platform_id platform) {
  return List<cl_device_id>(
      [&](auto... answer) { return CLSAN_LOADED(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, answer...); });
}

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
};

Trial Try(size_t platform, size_t device, const std::string& attach) {
  const RunResult result = RunChecked(
      {{.attach = attach}, {fs::read_symlink("/proc/self/exe"), "doctor", "--probe", Cat(platform), Cat(device)}});
  if (result.recordings.empty()) return {false, false, "does not work: no call was intercepted"};
  const int status = result.wait_status;
  if (WIFSIGNALED(status))
    return {true, false,
            WTERMSIG(status) == SIGALRM ? Cat("no answer in ", kProbeSeconds, " s")
                                        : Cat("the test died of signal ", WTERMSIG(status))};
  if (WEXITSTATUS(status) != 0)
    return {true, false, Cat("the test could not run: OpenCL error -", WEXITSTATUS(status))};
  Symbolizer symbolizer;
  const Report report = BuildReport(result.recordings, symbolizer);
  std::vector<std::string> missed;
  for (const Kind kind : {Kind::kLeak, Kind::kOutOfBoundsWrite}) {
    const auto found = [&](const Finding& finding) { return finding.kind == kind && finding.object == "buffer"; };
    if (std::none_of(report.findings.begin(), report.findings.end(), found))
      missed.push_back(Cat("missed the ", Info(kind).name));
  }
  const bool works = missed.empty();
  for (const Unchecked& skip : report.unchecked) missed.push_back(Cat("unchecked: ", skip.what, ": ", skip.reason));
  if (works) missed.insert(missed.begin(), "works");
  return {true, works, Join(missed, "; ")};
}

void Print(const std::string& line) { WriteAll(STDOUT_FILENO, line + '\n'); }

}  // namespace

int Doctor(const DoctorRequest& request) {
  Dl_info loader{};
  if (!CLSAN_LOADED(clGetPlatformIDs) || !dladdr(reinterpret_cast<void*>(CLSAN_LOADED(clGetPlatformIDs)), &loader)) {
    Print("Loader: libOpenCL.so.1 was not found. On Debian, install ocl-icd-libopencl1.");
    return 1;
  }
  if (!request.probe.empty()) {
    alarm(kProbeSeconds);
    return -PlantFaults(Devices(Platforms().at(request.probe[0])).at(request.probe[1]));
  }

  Print(Cat("Loader: ", Printable(fs::weakly_canonical(loader.dli_fname).string())));
  std::map<const char*, std::string> variables;
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_LAYERS", "LD_PRELOAD"}) {
    if (const char* value = std::getenv(variable))
      Print(Cat("  ", variable, "=", Printable(variables[variable] = value)));
  }
  const std::vector<cl_platform_id> platforms = Platforms();
  // Loaders cut their lists up in place, and the trials would inherit only the first entry.
  for (const auto& [variable, value] : variables) setenv(variable, value.c_str(), 1);
  size_t devices_tried = 0;
  bool all_work = true;
  bool honours_layers = false;
  for (size_t p = 0; p < platforms.size(); ++p) {
    const auto ask = CLSAN_LOADED(clGetPlatformInfo);
    Print(Cat("Driver: ", Text(ask, platforms[p], CL_PLATFORM_NAME), " (", Text(ask, platforms[p], CL_PLATFORM_VERSION),
              ")"));
    const std::vector<cl_device_id> devices = Devices(platforms[p]);
    if (devices.empty()) Print("  no device");
    for (size_t d = 0; d < devices.size(); ++d, ++devices_tried) {
      Print(Cat("  Device: ", Text(CLSAN_LOADED(clGetDeviceInfo), devices[d], CL_DEVICE_NAME)));
      for (const auto& [attach, name] : {std::pair<std::string, const char*>("both", "clsan PROGRAM  "),
                                         {"preload", "LD_PRELOAD     "},
                                         {"layer", "OPENCL_LAYERS  "}}) {
        const Trial trial = Try(p, d, attach);
        Print(Cat("    ", name, trial.verdict));
        if (attach == "both") all_work = all_work && trial.works;
        if (attach == "layer") honours_layers = honours_layers || trial.intercepted;
      }
    }
  }
  Print(devices_tried == 0 ? "No device was found. On Debian, pocl-opencl-icd gives one that runs on the CPU."
        : honours_layers   ? "The loader honours layers."
                           : "The loader ignores layers: use the launcher or LD_PRELOAD.");
  return devices_tried > 0 && all_work ? 0 : 1;
}

}  // namespace clsan
