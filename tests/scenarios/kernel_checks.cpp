// Kernel checks on each kind of memory, program and queue. tests/data/accesses.cl has the forms of access.

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "scenarios/harness/app.h"
#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

constexpr const char* kOn = "kernel_checks=1";

Owned<cl_program> Unbuilt(const App& app, const char* source) {
  return Owned(clCreateProgramWithSource(app.context, 1, &source, nullptr, nullptr));
}

void ReadPastSubBuffer(bool buggy) {
  App app;
  const Owned arena = app.Filled(8192);
  NextLineIs("created");
  const Owned slice = App::SubBuffer(arena, app.SubBufferAlignment(), 100);
  const Owned out = app.Buffer(200);
  const Owned copy = app.Kernel("copy");
  for (int i = 0; i < 3; ++i) {
    NextLineIs("launched");
    app.Launch(copy, {.global = buggy ? 104U : 100U}, slice, out);
  }
  const std::vector<unsigned char> result = app.Read(out, 200);
  Require(result[99] == 1 && (!buggy || result[100] == 0));
}
SCENARIO(ReadPastSubBuffer)
    .Options(kOn)
    .Finds("out-of-bounds-read", "read 1 byte at offset 100, past the end of a 100-byte sub-buffer")
    .With("/count", 3)
    .With("/accesses/0/hits", 12)
    .With("/accesses/0/work_item/0", 100)
    .With("/accesses/0/expression", "in[get_global_id(0)]")
    .Prints("if (i < n)")
    .Records("/summary/checked_launches", 3);

void KernelIgnoresAccessFlags(bool buggy) {
  App app;
  app.Launch(app.Kernel("copy"), {}, app.Filled(64, 1, buggy ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY),
             app.Filled(64, 1, buggy ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY));
  app.Finish();
}
SCENARIO(KernelIgnoresAccessFlags)
    .Options(kOn)
    .Finds("read-from-write-only", "that is CL_MEM_WRITE_ONLY")
    .Finds("write-to-read-only", "that is CL_MEM_READ_ONLY");

void AccessFlagsCanBeLeftAlone() {
  App app;
  const Owned out = app.Filled(64, 0, CL_MEM_READ_ONLY);
  app.Launch(app.Kernel("copy"), {}, app.Filled(64, 5, CL_MEM_WRITE_ONLY), out);
  Require(app.Read(out, 1)[0] == 5);
}
SCENARIO(AccessFlagsCanBeLeftAlone).Options("kernel_checks=1:kernel_access_flags=0");

void ReadThroughNullArgument(bool buggy) {
  App app;
  const Owned kernel =
      app.Kernel("k", "kernel void k(global int* in, global int* out, int use) { *out = use ? in[2] : 1; }");
  app.Launch(kernel, {}, cl_mem{}, app.Buffer(4), int{buggy});
  app.Finish();
}
SCENARIO(ReadThroughNullArgument).Options(kOn).Finds("out-of-bounds-read", "at offset 8 from a null pointer");

void ReadBeforeSvm(bool buggy) {
  App app;
  auto* block = static_cast<char*>(app.SvmAlloc(256));
  const Owned kernel = app.Kernel("k", "kernel void k(global char* p, int i) { p[0] = p[i]; }");
  app.Launch(kernel, {}, static_cast<void*>(block + 128), buggy ? -129 : -128);
  app.Finish();
  clSVMFree(app.context, block);
}
SCENARIO(ReadBeforeSvm).Options(kOn).Finds("out-of-bounds-read", "offset -1, before the start of a 256-byte SVM");

void JumpFromPointerInSvm(bool buggy) {
  App app;
  void* table = app.SvmAlloc(8);
  NextLineIs("created");
  void* leaf = app.SvmAlloc(400);
  Check(clEnqueueSVMMemcpy(app.queue, CL_TRUE, table, &leaf, sizeof leaf, 0, nullptr, nullptr));
  const Owned kernel = app.Kernel("k", "kernel void k(global ulong* table, int i) { ((global int*)*table)[i] = 1; }");
  Check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof leaf, &leaf));
  app.Launch(kernel, {}, table, buggy ? 1 << 29 : 99);
  app.Finish();
  clSVMFree(app.context, leaf);
  clSVMFree(app.context, table);
}
SCENARIO(JumpFromPointerInSvm).Options(kOn).Finds("out-of-bounds-write", "past the end of a 400-byte SVM");

void AddressKeptFromAnEarlierLaunch() {
  App app;
  SkipUnless(PlatformIs("Portable"), "addresses that last");
  const Owned program = app.Program(
      "kernel void keep(global ulong* kept, global int* data) { *kept = (ulong)data; }\n"
      "kernel void use(global ulong* kept) { *(global char*)*kept = 9; }");
  const Owned kept = app.Buffer(8);
  const Owned data = app.Filled(4);
  app.Launch(Owned(clCreateKernel(program, "keep", nullptr)), {}, kept, data);
  app.Launch(Owned(clCreateKernel(program, "use", nullptr)), {}, kept);
  Require(app.Read(data, 4)[0] == 9);
}
SCENARIO(AddressKeptFromAnEarlierLaunch).Options(kOn).LeavesUnchecked("were let pass");

void WalkOffTheEndOfALongSvmList(bool buggy) {
  struct Node {
    void* next;
    cl_long value;
  };
  App app;
  std::vector<void*> nodes(200);
  std::vector<Node> contents(nodes.size());
  void* next = nullptr;
  for (size_t i = 0; i < nodes.size(); ++i) {
    contents[i] = {next, 1};
    const size_t size = buggy && i == 0 ? sizeof next : sizeof(Node);
    next = nodes[i] = app.SvmAlloc(size);
    Check(clEnqueueSVMMemcpy(app.queue, CL_FALSE, next, &contents[i], size, 0, nullptr, nullptr));
  }
  const Owned kernel = app.Kernel("k", R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void k(global void* head, global uchar* out) {
      for (global Node* node = head; node; node = node->next) *out += node->value;
    })");
  Check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, nodes.size() * sizeof next, nodes.data()));
  const Owned out = app.Filled(1, 0);
  app.Launch(kernel, {}, next, out);
  Require(app.Read(out, 1)[0] == nodes.size() - buggy);
  for (void* node : nodes) clSVMFree(app.context, node);
}
SCENARIO(WalkOffTheEndOfALongSvmList).Options(kOn).Finds("out-of-bounds-read", "past the end of an 8-byte SVM");

void ReadPastBufferInCommandBuffer(bool buggy) {
  App app;
  const CommandBuffer commands(app);
  const Owned copy = app.Kernel("copy");
  const Owned whole = app.Filled(8);
  const Owned in = app.Filled(buggy ? 7 : 8);
  const Owned out = app.Buffer(8);
  App::SetArguments(copy, whole, out);
  commands.Launch(copy, 8);
  const Owned second = app.Kernel("copy");
  App::SetArguments(second, in, out);
  NextLineIs("launched");
  commands.Launch(second, 8);
  commands.Finalize();
  for (int replay = 0; replay < 3; ++replay) {
    Check(commands.Replay());
    app.Finish();
  }
  Require(app.Read(out, 8)[7] == !buggy);
}
SCENARIO(ReadPastBufferInCommandBuffer)
    .Options(kOn)
    .Finds("out-of-bounds-read", "7-byte buffer")
    .With("/count", 3)
    .With("/accesses/0/hits", 3)
    .Records("/summary/checked_launches", 3);

void MisalignedVectorIsHarmless(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("k", "kernel void k(global float* p, int i) { *(global float4*)(p + i) *= 2; }");
  const Owned data = app.Filled(64, 1);
  app.Launch(kernel, {}, data, buggy ? 5 : 4);
  Require((app.Read(data, 64) == std::vector<unsigned char>(64, 1)) == buggy);
}
SCENARIO(MisalignedVectorIsHarmless)
    .Options(kOn)
    .Finds("misaligned-access",
           "16 bytes at offset 20 of a 64-byte buffer, through a pointer that is not aligned to 16")
    .Prints("vloadN");

void ArgumentIsOffItsTypesAlignment(bool buggy) {
  App app;
  auto* block = static_cast<char*>(app.SvmAlloc(256));
  const Owned kernel = app.Kernel("k", "kernel void k(global float4* p, global float4* out) { *out *= p[1]; }");
  app.Launch(kernel, {}, static_cast<void*>(block + (buggy ? 4 : 16)), app.Filled(16));
  app.Finish();
  clSVMFree(app.context, block);
}
SCENARIO(ArgumentIsOffItsTypesAlignment).Options(kOn).Finds("misaligned-access", "read 16 bytes at offset 20");

void ConstantArgumentInMisalignedHostMemory(bool buggy) {
  SkipUnless(PlatformIs("Portable"), "kernels that use the host's memory wherever it lies");
  App app;
  alignas(16) float values[12] = {};
  const Owned in = app.Buffer(32, CL_MEM_USE_HOST_PTR, values + (buggy ? 1 : 4));
  const Owned kernel =
      app.Kernel("k", "kernel void k(constant float* in, global float4* out) { *out = 2 * *(constant float4*)in; }");
  app.Launch(kernel, {}, in, app.Buffer(16));
  app.Finish();
}
SCENARIO(ConstantArgumentInMisalignedHostMemory).Options(kOn).Finds("misaligned-access", "at offset 0 of a 32-byte");

void LocalArgumentHasOnlyItsTypesAlignment(bool buggy) {
  SkipUnless(PlatformIs("NVIDIA"), "local arguments that are packed tightly");
  App app;
  const std::string source = std::string("kernel void k(global float4* out, local ") + (buggy ? "float" : "float4") +
                             "* tile) {\n  *(local float4*)tile = *out;\n  barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "  out[1] = ((local float*)tile)[0];\n}";
  const Owned kernel = app.Kernel("k", source.c_str());
  Check(clSetKernelArg(kernel, 1, 16, nullptr));
  const Owned out = app.Filled(32);
  app.Launch(kernel, {}, out);
  app.Read(out, 32);
}
SCENARIO(LocalArgumentHasOnlyItsTypesAlignment).Options(kOn).Finds("misaligned-access", "local argument \"tile\"");

void FaultInLinkedUnit(bool buggy) {
  App app;
  SkipUnless(!PlatformIs("rusticl"), "headers in folders");
  const Owned header = Unbuilt(app, "int fetch(global int* from, int i);");
  const Owned library =
      Unbuilt(app, "#include \"lib/fetch.h\"\nint fetch(global int* from, int i) {\n  return from[i];\n}");
  const Owned user = Unbuilt(app, "#include <lib/fetch.h>\nkernel void k(global int* p, int i) { *p = fetch(p, i); }");
  const char* name = "lib/fetch.h";
  const cl_program units[] = {library, user};
  for (cl_program unit : units)
    Check(clCompileProgram(unit, 1, &app.device, "", 1, header.Address(), &name, nullptr, nullptr));
  const Owned linked(clLinkProgram(app.context, 1, &app.device, "", 2, units, nullptr, nullptr, nullptr));
  app.Launch(Owned(clCreateKernel(linked, "k", nullptr)), {}, app.Filled(40), buggy ? 10 : 9);
  app.Finish();
}
SCENARIO(FaultInLinkedUnit)
    .Options(kOn)
    .Finds("out-of-bounds-read", "40-byte buffer")
    .With("/accesses/0/function", "fetch")
    .With("/accesses/0/line", 3);

void FaultInReloadedBinary(bool buggy) {
  App app;
  const Owned original = app.Program();
  const auto size = Ask<size_t>(clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> binary(size);
  const unsigned char* bytes = binary.data();
  Check(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  const Owned reloaded(clCreateProgramWithBinary(app.context, 1, &app.device, &size, &bytes, nullptr, nullptr));
  Check(clBuildProgram(reloaded, 0, nullptr, nullptr, nullptr, nullptr));
  const Owned copy(clCreateKernel(reloaded, "copy", nullptr));
  Require(Ask<cl_uint>(clGetKernelInfo, copy, CL_KERNEL_NUM_ARGS) == 2);
  app.Launch(copy, {.global = 8}, app.Filled(buggy ? 7 : 8), app.Buffer(8));
  app.Finish();
}
SCENARIO(FaultInReloadedBinary).Options(kOn).Finds("out-of-bounds-read", "7-byte buffer");

// The rewriter runs at the first launch, and must see what the driver saw at the build.
void HeaderChangesAfterTheBuild(bool buggy) {
  App app;
  std::string folder = std::filesystem::temp_directory_path() / "clsan-header-XXXXXX";
  Require(mkdtemp(folder.data()) != nullptr);
  std::vector<Owned<cl_kernel>> kernels;
  for (const char* start : {"#include \"at.h\"\n", "#define NAME \"at.h\"\n#include NAME\n"}) {
    std::ofstream(folder + "/at.h") << "#define AT " << 7 + buggy << "\n";
    const Owned program = Unbuilt(app, (std::string(start) + "kernel void k(global char* p) { *p = p[AT]; }").c_str());
    Check(clBuildProgram(program, 0, nullptr, ("-I " + folder).c_str(), nullptr, nullptr));
    kernels.emplace_back(clCreateKernel(program, "k", nullptr));
  }
  std::ofstream(folder + "/at.h") << "#define AT " << 8 - buggy << "\n";
  const Owned buffer = app.Filled(8);
  app.Launch(kernels[0], {}, buffer);
  std::filesystem::remove_all(folder);
  app.Launch(kernels[1], {}, buffer);
  app.Finish();
}
SCENARIO(HeaderChangesAfterTheBuild)
    .Options(kOn)
    .Finds("out-of-bounds-read", "offset 8")
    .Finds("out-of-bounds-read", "offset 8");

void FaultAfterRebuild(bool buggy) {
  App app;
  SkipUnless(!PlatformIs("rusticl"), "a rebuild soon after a launch");
  const Owned program = Unbuilt(app, "kernel void k(global char* p) { p[0] = p[AT]; }");
  const Owned buffer = app.Filled(8);
  for (const char* options : {"-DAT=1", buggy ? "-D AT=8" : "-D AT=7"}) {
    Check(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    app.Launch(Owned(clCreateKernel(program, "k", nullptr)), {}, buffer);
    app.Finish();
  }
}
SCENARIO(FaultAfterRebuild).Options(kOn).Finds("out-of-bounds-read", "offset 8");

void FaultBehindUserEventOutOfOrder(bool buggy) {
  App app;
  const Owned queue = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Owned gate = app.UserEvent();
  const Owned copy = app.Kernel("copy");
  const Owned in = app.Filled(buggy ? 7 : 8);
  const Owned out = app.Buffer(8);
  const Owned held = app.Launch(copy, {.global = 8, .queue = queue, .after = gate}, in, out);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Check(clWaitForEvents(1, held.Address()));
}
SCENARIO(FaultBehindUserEventOutOfOrder).Options(kOn).Finds("out-of-bounds-read", "7-byte buffer");

// Intel's CPU compiler got these wrong once the checks had made the helper too long to inline.
void ThreeLanesAcrossABarrier() {
  const App app;
  const Owned kernel = app.Kernel("k", R"(
    float3 Slopes(int at, local const float* cells) {
      float dx = fma(2.f, cells[at + 38] - cells[at + 36], cells[at + 2] - cells[at] + cells[at + 74] - cells[at + 72]);
      float3 slopes;
      slopes.z = fabs(dx) + cells[at + 1];
      slopes.x = dx;
      slopes.y = cells[at + 1];
      return slopes;
    }
    kernel void k(global uchar* out, int row) {
      local float cells[256], steepness[256];
      int id = get_local_id(0);
      for (int i = id; i < 256; i += 64) cells[i] = i * i % 17;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (id < 34) steepness[64 + id] = Slopes(id, cells).z, steepness[64 + row + id] = Slopes(id + row, cells).z;
      float3 slopes = Slopes(id + 37, cells);
      steepness[id] = slopes.z;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = slopes.x + steepness[64 + id % 34] + 100;
    })");
  const Owned out = app.Buffer(64);
  app.Launch(kernel, {.global = 64, .local = 64}, out, 40);
  for (const unsigned char value : app.Read(out, 64)) std::printf("%d ", value);
}
SCENARIO(ThreeLanesAcrossABarrier).Options("verify_proofs=1");

void ThreadsShareACheckedKernel(bool buggy) {
  SkipUnless(!PlatformIs("rusticl"), "a driver that lets two threads launch one kernel without a panic");
  App app;
  // The index depends on memory, so that no launch is proved and all go to one checked copy.
  const Owned kernel = app.Kernel(
      "k", "kernel void k(global const int* p, int i) { if (p[i + (p[0] == 12345)] == 12345) printf(\"?\"); }");
  const Owned in = app.Filled(8);
  // PoCL 3 aborts if a kernel, or its copy, gets a wider range than ever before while it is running.
  app.Launch(kernel, {.global = 50}, in, 1);
  app.Finish();
  App::SetArguments(kernel, in, buggy ? 2 : 1);
  std::jthread threads[4];
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Owned queue = app.Queue();
      for (size_t i = 0; i < 100; ++i) app.Launch(kernel, {.global = 1 + i % 50, .queue = queue});
      Check(clFinish(queue));
    });
  }
}
SCENARIO(ThreadsShareACheckedKernel)
    .Options(kOn)
    .Finds("out-of-bounds-read", "8-byte buffer")
    .With("/count", 400)
    .With("/accesses/0/hits", 10200);

void BadLaunchesFailAsTheyWould() {
  App app;
  const Owned kernel = app.Kernel("copy");
  const size_t global = 7;
  const size_t local = 1 << 20;
  std::printf("%d ", clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &global, nullptr, 0, nullptr, nullptr));
  const Owned buffer = app.Filled(8);
  App::SetArguments(kernel, buffer, buffer);
  std::printf("%d ", clSetKernelArg(kernel, 2, sizeof(cl_mem), buffer.Address()));
  std::printf("%d\n", clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
}
SCENARIO(BadLaunchesFailAsTheyWould).IsRefused().Options(kOn);

}  // namespace
}  // namespace clsan::test
