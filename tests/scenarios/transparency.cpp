// Correct programs that print what the driver tells them, which must be the same with clsan as without.

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <thread>

#include "clsan/clsan.h"
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void Show(const char* what, int64_t value) { std::printf("%s: %jd\n", what, static_cast<intmax_t>(value)); }

void ShowBytes(const std::vector<unsigned char>& bytes) {
  for (const unsigned char byte : bytes) std::printf("%02x", byte);
  std::printf("\n");
}

std::vector<unsigned char> Ramp(size_t size) {
  std::vector<unsigned char> bytes(size);
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

void ShowMemory(cl_mem memory, cl_mem parent) {
  Show("flags", Ask<int64_t>(clGetMemObjectInfo, memory, CL_MEM_FLAGS));
  Show("size", Ask<int64_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE));
  Show("offset", Ask<int64_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET));
  Show("type", Ask<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_TYPE));
  Show("references", Ask<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_REFERENCE_COUNT));
  Show("has a host pointer", Ask<void*>(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR) != nullptr);
  Show("has the right parent", Ask<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
}

void BufferQueries() {
  App app;
  std::vector<unsigned char> contents = Ramp(100);
  for (const cl_mem_flags flags :
       {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY,
        CL_MEM_ALLOC_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS}) {
    ShowMemory(app.Buffer(100, flags, flags & CL_MEM_COPY_HOST_PTR ? contents.data() : nullptr), nullptr);
  }
}
SCENARIO(BufferQueries).Prints("6 of 6 buffers guarded");

void SubBufferQueries() {
  App app;
  Owned parent = app.Buffer(8192, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
  Owned part = App::SubBuffer(parent, app.SubBufferAlignment(), 100);
  ShowMemory(part, parent);
  ShowMemory(parent, nullptr);
  part.Reset();
  ShowMemory(parent, nullptr);
}
SCENARIO(SubBufferQueries);

void ReferenceCounts() {
  App app;
  const auto show_context = [&] {
    Show("context", Ask<cl_uint>(clGetContextInfo, app.context, CL_CONTEXT_REFERENCE_COUNT));
  };
  show_context();
  Owned buffer = app.Buffer(64);
  show_context();
  Check(clRetainMemObject(buffer));
  ShowMemory(buffer, nullptr);
  Check(Release(buffer));
  buffer.Reset();
  show_context();
  Owned program = app.Program();
  Owned(clCreateKernel(program, "zero", nullptr)).Reset();
  Show("program", Ask<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT));
  Show("queue", Ask<cl_uint>(clGetCommandQueueInfo, app.queue, CL_QUEUE_REFERENCE_COUNT));
}
SCENARIO(ReferenceCounts);

void ErrorCodes() {
  App app;
  char host[64] = {};
  const auto create = [&](cl_mem_flags flags, size_t size, void* pointer) {
    cl_int error = CL_SUCCESS;
    // NVIDIA's driver accepts some of these.
    if (cl_mem buffer = clCreateBuffer(app.context, flags, size, pointer, &error)) Check(Release(buffer));
    return error;
  };
  Show("empty", create(0, 0, nullptr));
  Show("huge", create(0, SIZE_MAX - 8, nullptr));
  Show("clashing flags", create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64, nullptr));
  Show("nothing to copy", create(CL_MEM_COPY_HOST_PTR, 64, nullptr));
  Show("needless pointer", create(0, 64, host));

  Owned closed = app.Buffer(64, CL_MEM_HOST_NO_ACCESS);
  Show("barred read", clEnqueueReadBuffer(app.queue, closed, CL_TRUE, 0, 64, host, 0, nullptr, nullptr));
  // NVIDIA's driver accepts it, against the specification.
  if (clsan_is_active() || !PlatformIs("NVIDIA")) {
    const cl_buffer_region too_long{0, 65};
    cl_int error = CL_SUCCESS;
    Require(!clCreateSubBuffer(closed, 0, CL_BUFFER_CREATE_TYPE_REGION, &too_long, &error));
    Require(error == CL_INVALID_VALUE);
  }
  Show("null handle", clRetainMemObject(nullptr));
}
SCENARIO(ErrorCodes).IsRefused();

void ContentsThroughMapsAndSubBuffers() {
  App app;
  const size_t origin = app.SubBufferAlignment();
  Owned buffer = app.Buffer(origin + 33, CL_MEM_COPY_HOST_PTR, Ramp(origin + 33).data());
  Owned part = App::SubBuffer(buffer, origin, 33);  // PoCL 7 may abort if it is freed during a call on its parent.
  app.Zero(part, 4, 8);
  unsigned char* mapped = app.Map(buffer, CL_MAP_READ | CL_MAP_WRITE, 5, 20);
  if (!PlatformIs("rusticl")) Show("maps", Ask<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT));
  mapped[19] = mapped[0];
  app.Unmap(buffer, mapped);
  ShowBytes(app.Read(buffer, origin + 33));
}
SCENARIO(ContentsThroughMapsAndSubBuffers);

void ContentsThroughRectanglesAndImages() {
  App app;
  const size_t zero[] = {0, 0, 0};
  const size_t inset[] = {4, 1, 0};
  const size_t rectangle[] = {8, 2, 1};
  const size_t pixels[] = {4, 4, 1};
  Owned source = app.Buffer(64);
  Owned target = app.Buffer(64);
  Owned image = app.Image(4, 4);
  app.Write(source, Ramp(64).data(), 64);
  Check(clEnqueueCopyBufferToImage(app.queue, source, image, 0, zero, pixels, 0, nullptr, nullptr));
  Check(clEnqueueCopyImageToBuffer(app.queue, image, target, zero, pixels, 0, 0, nullptr, nullptr));
  ShowBytes(app.Read(target, 64));
  Check(clEnqueueCopyBufferRect(app.queue, source, target, zero, inset, rectangle, 16, 0, 16, 0, 0, nullptr, nullptr));
  ShowBytes(app.Read(target, 64));
}
SCENARIO(ContentsThroughRectanglesAndImages);

void LaunchEventQueries() {
  App app;
  Owned queue = app.Queue(CL_QUEUE_PROFILING_ENABLE);
  Owned buffer = app.Buffer(64);
  Owned event = app.Zero(buffer, 0, 64, {.queue = queue});
  Check(clWaitForEvents(1, event.Address()));
  Show("command", Ask<cl_uint>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE));
  Show("status", Ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS));
  Require(Ask<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) == queue);
  Show("timed", Ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) != 0);
}
SCENARIO(LaunchEventQueries);

void RebuildAfterReleasingTheKernels() {
  App app;
  Owned program = app.Program();
  Owned(clCreateKernel(program, "zero", nullptr)).Reset();
  Show("rebuild", clBuildProgram(program, 1, &app.device, "", nullptr, nullptr));
}
SCENARIO(RebuildAfterReleasingTheKernels);

void ScalarThatEqualsAHandle() {
  App app;
  Owned kernel = app.Kernel("store", "kernel void store(global ulong* out, ulong value) { *out = value; }");
  Owned out = app.Buffer(8);
  const auto dead = reinterpret_cast<cl_ulong>(app.Buffer(32).Reset());
  for (const cl_ulong value : {reinterpret_cast<cl_ulong>(*out.Address()), dead}) {
    app.Launch(kernel, {}, out, value);
    cl_ulong stored = 0;
    Check(clEnqueueReadBuffer(app.queue, out, CL_TRUE, 0, 8, &stored, 0, nullptr, nullptr));
    Require(stored == value);
  }
}
SCENARIO(ScalarThatEqualsAHandle);

void FinishWaitsForTheLaunch() {
  App app;
  const Owned buffer = app.Buffer(4096);
  for (int launch = 0; launch < 5; ++launch) {
    const Owned done = app.Zero(buffer, 0, 4096);
    app.Finish();
    Require(Ask<cl_int>(clGetEventInfo, done, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE);
  }
}
SCENARIO(FinishWaitsForTheLaunch);

// The flushes stand for those that clsan makes on other threads. A bare run has none, and Rusticl could not bear them.
void BlockingReadsBesideFlushes() {
  const App app;
  const Owned source = app.Filled(1, 7);
  std::atomic<bool> flushing = clsan_is_active();
  // A driver's lock need not be fair, so flushes without end could starve the reads.
  std::atomic<int> flushes_left = 0;
  std::thread flusher([&] {
    while (flushing) {
      if (flushes_left <= 0) continue;
      --flushes_left;
      Check(clFlush(app.queue));
    }
  });
  std::vector<unsigned char> answers(3000);
  bool all_arrived = true;
  for (unsigned char& answer : answers) {
    flushes_left = 100;
    Check(clEnqueueReadBuffer(app.queue, source, CL_TRUE, 0, 1, &answer, 0, nullptr, nullptr));
    all_arrived = all_arrived && answer == 7;
  }
  flushing = false;
  flusher.join();
  Require(all_arrived);
}
SCENARIO(BlockingReadsBesideFlushes);

void LaunchOnSharedVirtualMemory() {
  App app;
  void* memory = app.SvmAlloc(16);
  std::vector<unsigned char> bytes = Ramp(16);
  Check(clEnqueueSVMMemcpy(app.queue, CL_TRUE, memory, bytes.data(), 16, 0, nullptr, nullptr));
  app.Launch(app.Kernel("zero"), {.global = 4}, memory, 2);
  Check(clEnqueueSVMMemcpy(app.queue, CL_TRUE, bytes.data(), memory, 16, 0, nullptr, nullptr));
  ShowBytes(bytes);
  clSVMFree(app.context, memory);
}
SCENARIO(LaunchOnSharedVirtualMemory);

}  // namespace
}  // namespace clsan::test
