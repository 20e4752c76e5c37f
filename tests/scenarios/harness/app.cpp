#include "scenarios/harness/app.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace clsan::test {
namespace {

constexpr const char* kStockKernels = R"(
kernel void zero(global uchar* out, int first) { out[first + (int)get_global_id(0)] = 0; }
kernel void zero_at(global const int* index, global uchar* out) { out[*index] = 0; }
kernel void count_up(global float* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void add_one(global float* data) { data[get_global_id(0)] += 1.0f; }
kernel void copy(global const uchar* in, global uchar* out) { out[get_global_id(0)] = in[get_global_id(0)]; }
)";

}  // namespace

void Check(cl_int error, const char* file, int line) {
  if (error != CL_SUCCESS) Fail(file, line, "OpenCL error " + std::to_string(error));
}

cl_device_id TestDevice() {
  const char* wanted = std::getenv("CLSAN_TEST_PLATFORM");
  cl_uint count = 0;
  Check(clGetPlatformIDs(0, nullptr, &count));
  std::vector<cl_platform_id> platforms(count);
  Check(clGetPlatformIDs(count, platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    char name[256];
    Check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr));
    if (wanted && !std::strstr(name, wanted)) continue;
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  std::fprintf(stderr, "no platform with a device matches CLSAN_TEST_PLATFORM=%s\n", wanted ? wanted : "");
  std::_Exit(1);
}

bool PlatformIs(const char* name) {
  char whole[256];
  Check(clGetPlatformInfo(Ask<cl_platform_id>(clGetDeviceInfo, TestDevice(), CL_DEVICE_PLATFORM), CL_PLATFORM_NAME,
                          sizeof whole, whole, nullptr));
  return std::strstr(whole, name) != nullptr;
}

// Rusticl's clFinish waits only for what has not been flushed. The program would go on to exit while a kernel is being
// compiled, and now and then crash.
void Flush(cl_command_queue queue) {
  Check(clFlush(queue));
  if (PlatformIs("rusticl")) Check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
}

std::string HelperPath(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

void AddLayer(const char* library) {
  const char* others = std::getenv("OPENCL_LAYERS");
  setenv("OPENCL_LAYERS", (HelperPath(library) + (others ? ':' + std::string(others) : "")).c_str(), 1);
}

cl_device_id FakeDevice(const char* name, const char* habit) {
  const char* wanted = std::getenv("CLSAN_TEST_PLATFORM");
  SkipUnless(!wanted || std::strstr("Portable Computing Language", wanted), "PoCL to put a fake driver on");
  unsetenv("CLSAN_TEST_PLATFORM");
  setenv("FAKE_PLATFORM", name, 1);
  setenv("FAKE_HABIT", habit, 1);
  AddLayer("libfake_driver.so");
  cl_device_id device = TestDevice();
  SkipUnless(std::getenv("FAKE_DRIVER_LOADED"), "a loader with layers");
  return device;
}

cl_version App::ExtensionVersion(const char* name) const {
  std::vector<cl_name_version> extensions(256);
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, extensions.size() * sizeof(cl_name_version),
                  extensions.data(), nullptr);
  for (const cl_name_version& extension : extensions) {
    if (std::strcmp(extension.name, name) == 0) return extension.version;
  }
  SkipUnless(false, name);
  return 0;
}

bool App::Has(cl_device_info feature, cl_bitfield bits) const {
  cl_bitfield answer = 0;
  return clGetDeviceInfo(device, feature, sizeof answer, &answer, nullptr) == CL_SUCCESS && (answer & bits) != 0;
}

Owned<cl_command_queue> App::Queue(cl_command_queue_properties properties) const {
  SkipUnless(properties == 0 || Has(CL_DEVICE_QUEUE_PROPERTIES, properties), "this kind of queue");
  return Owned(clCreateCommandQueue(context, device, properties, nullptr));
}

Owned<cl_mem> App::Buffer(size_t size, cl_mem_flags flags, void* host) const {
  return Owned(clCreateBuffer(context, flags, size, host, nullptr));
}

Owned<cl_mem> App::Filled(size_t size, unsigned char value, cl_mem_flags flags) const {
  std::vector<unsigned char> bytes(size, value);
  return Buffer(size, flags | CL_MEM_COPY_HOST_PTR, bytes.data());
}

Owned<cl_mem> App::SubBuffer(cl_mem parent, size_t origin, size_t size) {
  const cl_buffer_region region{origin, size};
  return Owned(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
}

Owned<cl_mem> App::Image(size_t width, size_t height) const {
  SkipUnless(Has(CL_DEVICE_IMAGE_SUPPORT), "images");
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = width;
  description.image_height = height;
  return Owned(clCreateImage(context, CL_MEM_READ_WRITE, &format, &description, nullptr, nullptr));
}

Owned<cl_mem> App::ImageOver(cl_mem buffer) const {
  SkipUnless(Has(CL_DEVICE_IMAGE_SUPPORT), "images");
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  description.image_width = 256;
  description.buffer = buffer;
  return Owned(clCreateImage(context, 0, &format, &description, nullptr, nullptr));
}

Owned<cl_event> App::UserEvent() const { return Owned(clCreateUserEvent(context, nullptr)); }

void* App::SvmAlloc(size_t size, bool fine_grained) const {
  SkipUnless(Has(CL_DEVICE_SVM_CAPABILITIES,
                 fine_grained ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
             "this kind of SVM");
  void* pointer = clSVMAlloc(context, CL_MEM_READ_WRITE | (fine_grained ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0), size, 0);
  Require(pointer != nullptr);
  return pointer;
}

Owned<cl_program> App::Unbuilt(const std::string& source, const std::string& options) const {
  if (const char* flags = std::getenv("CLSAN_TEST_SPIRV"))
    return FromSpirv(CompileToSpirv(source, options + " " + flags));
  const char* text = source.c_str();
  return Owned(clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
}

std::string App::CompileToSpirv(const std::string& source, const std::string& flags) const {
  size_t size = 0;
  clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, 0, nullptr, &size);
  SkipUnless(size > 1, "SPIR-V");
  setenv("CLSAN_TEST_SOURCE", source.c_str(), 1);
  setenv("CLSAN_TEST_COMPILER", HelperPath("data/to_spirv").c_str(), 1);
  FILE* compiler = popen(("\"$CLSAN_TEST_COMPILER\" " + flags).c_str(), "r");
  Require(compiler != nullptr);
  std::string module;
  for (int byte = 0; (byte = std::fgetc(compiler)) != EOF;) module += static_cast<char>(byte);
  Require(pclose(compiler) == 0);
  return module;
}

Owned<cl_program> App::FromSpirv(const std::string& module) const {
  return Owned(clCreateProgramWithIL(context, module.data(), module.size(), nullptr));
}

Owned<cl_program> App::Program(const char* source) const {
  Owned program = Unbuilt(source ? source : kStockKernels);
  Check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  return program;
}

Owned<cl_kernel> App::Kernel(const char* name, const char* source) const {
  return Owned(clCreateKernel(Program(source), name, nullptr));
}

Owned<cl_event> App::Enqueue(cl_kernel kernel, const LaunchOptions& options) const {
  cl_event event = nullptr;
  Check(clEnqueueNDRangeKernel(options.queue ? options.queue : queue, kernel, 1, nullptr, &options.global,
                               &options.local, options.after ? 1 : 0, options.after ? &options.after : nullptr,
                               &event));
  return Owned(event);
}

Owned<cl_event> App::Zero(cl_mem buffer, int first, size_t count, LaunchOptions options) {
  if (!zero_kernel_) zero_kernel_.emplace(Kernel("zero"));
  options.global = count;
  return Launch(*zero_kernel_, options, buffer, first);
}

std::vector<unsigned char> App::Read(cl_mem buffer, size_t size) const {
  std::vector<unsigned char> bytes(size);
  Check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr));
  return bytes;
}

void App::Write(cl_mem buffer, const void* data, size_t size) const {
  Check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, nullptr, nullptr));
}

unsigned char* App::Map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) const {
  cl_int error = CL_SUCCESS;
  void* pointer = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, &error);
  Check(error);
  return static_cast<unsigned char*>(pointer);
}

void App::Unmap(cl_mem buffer, void* pointer) const {
  Check(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
  Finish();
}

}  // namespace clsan::test
