// Habits of drivers that need a GPU, played by tests/helpers/fake_driver.cpp.

#include <CL/cl_icd.h>
#include <sched.h>

#include <clsan/clsan.h>
#include <array>
#include <cstring>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

constexpr const char* kIntelGpu = "Intel(R) OpenCL Graphics";

// The checks that clsan makes in `steps` launches, each followed by a wait.
cl_ulong ChecksIn(App& app, cl_mem buffer, int steps, uint64_t step_ms, bool new_shapes) {
  static size_t shape = 0;
  const auto checks = [&] {
    return Ask<cl_ulong>(clGetPlatformInfo, Ask<cl_platform_id>(clGetDeviceInfo, app.device, CL_DEVICE_PLATFORM), 1) /
           2;
  };
  const cl_ulong before = checks();
  for (int i = 0; i < steps; ++i) {
    AdvanceClock(step_ms);
    app.Zero(buffer, new_shapes ? static_cast<int>(++shape) : 0, 1);
    app.Finish();
  }
  return checks() - before;
}

// A check of 4 KB bands counts as 50 microseconds.
void ChecksKeepToTheirShareOfTime() {
  App app(FakeDevice("", "counts-reads"));
  const Owned buffer = app.Filled(8192);
  ChecksIn(app, buffer, 200, 0, /*new_shapes=*/true);
  Require(ChecksIn(app, buffer, 100, 0, /*new_shapes=*/true) == 0);
  // Batches have half a percent of this second, and as much again for turns. Without clsan there are none.
  const cl_ulong batched = ChecksIn(app, buffer, 1000, 1, /*new_shapes=*/false);
  Require(batched == 0 || (batched >= 90 && batched <= 210));
  // New shapes have one percent, and pay for a check on each side of the launch.
  const cl_ulong all = ChecksIn(app, buffer, 1000, 1, /*new_shapes=*/true);
  Require(all == 0 || (all >= batched + 100 && all <= 520));
  Require((batched == 0) == (clsan_checkpoint() == 0));
}
SCENARIO(ChecksKeepToTheirShareOfTime);

void OverrunOnAnUnknownDriver(bool buggy) {
  App app(FakeDevice("Acme", ""));
  app.Zero(app.Buffer(100), 0, buggy ? 101 : 100);
  app.Finish();
}
SCENARIO(OverrunOnAnUnknownDriver)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .LeavesUnchecked("buffers with no band before their start")
    .Prints("1 of 1 buffer");

void UnderrunOnAnUnknownDriver(bool buggy) {
  App app(FakeDevice("Acme", ""));
  app.Zero(app.Buffer(100), buggy ? -1 : 0, 100);
  app.Finish();
}
SCENARIO(UnderrunOnAnUnknownDriver)
    .Options("driver_front_bands=on")
    .Finds("out-of-bounds-write", "1 byte before the start");

void UnknownDriverRefusesImagesOverSubBuffers() {
  const App app(FakeDevice("Acme", "refuses-images-over-sub-buffers"));
  app.ImageOver(app.Filled(1024));
}
SCENARIO(UnknownDriverRefusesImagesOverSubBuffers).LeavesUnchecked("would get an image over a padded buffer wrong");

void OverrunsAreDropped() {
  App app(FakeDevice(kIntelGpu, "drops-overruns"));
  const Owned buffer = app.Filled(100);
  app.Zero(buffer, 0, 100);
  Require(app.Read(buffer, 100)[99] == 0);
}
SCENARIO(OverrunsAreDropped).LeavesUnchecked("drops writes outside a buffer").Prints("0 of 1 buffer");

void ExportedAllocationStartsWithTheBuffer() {
  const App app(FakeDevice(kIntelGpu, "exports-allocations"));
  const Owned buffer = app.Buffer(100);
  // Past clsan, as another API would.
  auto* const exported = Ask<cl_mem>(clGetMemObjectInfo, buffer, 0x10050);
  const cl_icd_dispatch& driver = **reinterpret_cast<const cl_icd_dispatch* const*>(exported);
  Check(driver.clEnqueueWriteBuffer(app.queue, exported, CL_TRUE, 0, 4, "abc", 0, nullptr, nullptr));
  Require(app.Read(buffer, 3)[2] == 'c');
}
SCENARIO(ExportedAllocationStartsWithTheBuffer);

void SubGroupSizeOfTheCheckedCopyDiffers() {
  const App app(FakeDevice("", "narrows-sub-groups"));
  app.ExtensionVersion("cl_khr_subgroups");
  const Owned out = app.Filled(4, 0);
  // Without an id in it, this kernel crashes PoCL 6's compiler.
  const char* source =
      "kernel void size(global uint* out) { out[*out + get_global_id(0)] = get_max_sub_group_size(); }";
  app.Launch(app.Kernel("size", source), {}, out);
  app.Finish();
}
SCENARIO(SubGroupSizeOfTheCheckedCopyDiffers)
    .Options("kernel_checks=1")
    .LeavesUnchecked("another sub-group size")
    .Prints("(0 with kernel checks)");

void ZeroWhereNullIsRefused(const char* platform, const char* source, bool buggy) {
  const App app(FakeDevice(platform, "refuses-null"));
  const Owned buffer = app.Buffer(100);
  app.Launch(app.Kernel("zero", source), {.global = buggy ? 101U : 100U}, buffer, 0);
  Require(app.Read(buffer, 100)[99] == 0);
}

void NullIsRefused(bool buggy) { ZeroWhereNullIsRefused("", nullptr, buggy); }
SCENARIO(NullIsRefused).Finds("out-of-bounds-write", "1 byte past the end").NeverPrints("UNCHECKED");

void NullIsRefusedAndTheSourceDoesNotTell(bool buggy) {
  ZeroWhereNullIsRefused(
      "", "typedef global uchar* Bytes; kernel void zero(Bytes out, int n) { out[get_global_id(0)] = n; }", buggy);
}
SCENARIO(NullIsRefusedAndTheSourceDoesNotTell)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .LeavesUnchecked("arguments that may be buffers or numbers");

void NoStrayWriteIsTriedOnClvk() { ZeroWhereNullIsRefused("clvk", nullptr, /*buggy=*/false); }
SCENARIO(NoStrayWriteIsTriedOnClvk).LeavesUnchecked("has not seen a stray write").Prints("0 of 1 buffer");

// A buffer of 100 bytes, and a kernel that adds one to each.
class TwoDevices {
 public:
  TwoDevices(const char* name, const char* habit) : devices_(Find(name, habit)) {
    Check(clBuildProgram(program_, 0, nullptr, "", nullptr, nullptr));
    kernel_.emplace(clCreateKernel(program_, "next", nullptr));
    App::SetArguments(*kernel_, buffer_);
  }

  void Write(size_t device, unsigned char value) const {
    const std::vector<unsigned char> bytes(100, value);
    Check(clEnqueueWriteBuffer(queues_[device], buffer_, CL_TRUE, 0, 100, bytes.data(), 0, nullptr, nullptr));
  }

  // Waits in a way that carries no check.
  void Launch(size_t device, size_t global = 100) const {
    const size_t local = 1;
    cl_event done = nullptr;
    Check(clEnqueueNDRangeKernel(queues_[device], *kernel_, 1, nullptr, &global, &local, 0, nullptr, &done));
    Check(clFlush(queues_[device]));
    for (const Owned event(done); Ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;)
      sched_yield();
  }

  unsigned char Last(size_t device) const {
    unsigned char byte = 0;
    Check(clEnqueueReadBuffer(queues_[device], buffer_, CL_TRUE, 99, 1, &byte, 0, nullptr, nullptr));
    return byte;
  }

 private:
  static std::array<cl_device_id, 2> Find(const char* name, const char* habit) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    std::array<cl_device_id, 2> devices{};
    auto* const platform = Ask<cl_platform_id>(clGetDeviceInfo, FakeDevice(name, habit), CL_DEVICE_PLATFORM);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), nullptr);
    SkipUnless(devices[1] != nullptr, "a second device");
    return devices;
  }

  const char* source_ = "kernel void next(global uchar* data) { data[get_global_id(0)] += 1; }";
  std::array<cl_device_id, 2> devices_;
  Owned<cl_context> context_{clCreateContext(nullptr, 2, devices_.data(), nullptr, nullptr, nullptr)};
  Owned<cl_command_queue> queues_[2] = {Owned(clCreateCommandQueue(context_, devices_[0], 0, nullptr)),
                                        Owned(clCreateCommandQueue(context_, devices_[1], 0, nullptr))};
  Owned<cl_program> program_{clCreateProgramWithSource(context_, 1, &source_, nullptr, nullptr)};
  Owned<cl_mem> buffer_{clCreateBuffer(context_, 0, 100, nullptr, nullptr)};
  std::optional<Owned<cl_kernel>> kernel_;
};

void BandsOnASecondDeviceKeepTheContents(bool buggy) {
  const TwoDevices both("rusticl", "writes-without-fetching");
  both.Write(0, 5);
  both.Launch(1, buggy ? 101 : 100);
  Require(both.Last(0) == 6);
}
SCENARIO(BandsOnASecondDeviceKeepTheContents).Finds("out-of-bounds-write", "1 byte past the end");

void WriteOnASecondDeviceLosesTheBands(bool buggy) {
  const TwoDevices both("rusticl", "writes-without-fetching");
  both.Write(0, 5);
  both.Launch(0);
  both.Launch(0);
  both.Write(1, 9);
  both.Launch(0, buggy ? 102 : 100);
  Require(both.Last(0) == 10);
}
SCENARIO(WriteOnASecondDeviceLosesTheBands).Finds("out-of-bounds-write", "2 bytes past the end").With("/count", 1);

void TwoGpusOfRocm() {
  const TwoDevices both("AMD Accelerated Parallel Processing", "crashes-on-written-parent");
  both.Write(0, 5);
  both.Launch(0);
  Require(both.Last(1) == 6);
}
SCENARIO(TwoGpusOfRocm).LeavesUnchecked("their context has several devices");

void BufferWrittenThroughA3dImage(bool buggy) {
  const App app(FakeDevice("", "any-image-over-buffers"));
  const Owned buffer = app.Buffer(256);
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE3D;
  description.image_width = description.image_height = description.image_depth = 4;
  description.buffer = buffer;
  const Owned image(clCreateImage(app.context, 0, &format, &description, nullptr, nullptr));
  const std::vector<unsigned char> pixels(256, 7);
  const size_t origin[3] = {};
  const size_t region[3] = {4, 4, 4};
  if (!buggy)
    Check(clEnqueueWriteImage(app.queue, image, CL_TRUE, origin, region, 0, 0, pixels.data(), 0, nullptr, nullptr));
  Require(app.Read(buffer, 256) == pixels || buggy);
}
SCENARIO(BufferWrittenThroughA3dImage).Finds("uninitialized-read", "256-byte buffer");

void MigrationOfSvmKeepsTheBands(bool buggy) {
  const App app(FakeDevice("", "discards-on-migration"));
  void* pointer = app.SvmAlloc(400);
  const Owned kernel = app.Kernel("count_up");
  for (int i = 0; i < 2; ++i) app.Launch(kernel, {.global = 100}, pointer);
  const void* listed = pointer;
  Check(clEnqueueSVMMigrateMem(app.queue, 1, &listed, nullptr, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr,
                               nullptr));
  app.Launch(kernel, {.global = buggy ? 101U : 100U}, pointer);
  app.Finish();
  clSVMFree(app.context, pointer);
}
SCENARIO(MigrationOfSvmKeepsTheBands).Finds("out-of-bounds-write", "4 bytes past the end").With("/count", 1);

void UnifiedSvm(bool buggy) {
  const App app(FakeDevice("", "unified-svm"));
  const auto allocate =
      app.Extension<void*(cl_context, const cl_ulong*, cl_uint, size_t, cl_int*)>("clSVMAllocWithPropertiesKHR");
  const auto release =
      app.Extension<cl_int(cl_context, const cl_ulong*, cl_bitfield, void*)>("clSVMFreeWithPropertiesKHR");
  const auto ask = app.Extension<cl_int(cl_context, cl_device_id, const void*, cl_uint, size_t, void*, size_t*)>(
      "clGetSVMPointerInfoKHR");
  void* core = app.SvmAlloc(400);
  size_t size = 0;
  Check(ask(app.context, app.device, core, /*CL_SVM_INFO_SIZE_KHR*/ 0x419C, sizeof size, &size, nullptr));
  Require(size == 400);
  Check(release(app.context, nullptr, 0, core));
  void* typed = allocate(app.context, nullptr, 0, 300, nullptr);
  if (!buggy) Check(release(app.context, nullptr, 0, typed));
}
SCENARIO(UnifiedSvm).Finds("leak", "1 SVM allocation of 300 bytes");

}  // namespace
}  // namespace clsan::test
