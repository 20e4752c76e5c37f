// Kernel checks on SPIR-V. These need a driver that takes it: tools/dev drivers intel-cpu pocl7

#include <CL/cl_ext.h>

#include <cstdio>
#include <string>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kOn = "kernel_checks=1";
constexpr const char* kPeek = "kernel void k(global int* a, int i) {\n  a[0] = a[i] + 1;\n}";
constexpr const char* kPastTheEnd = "read 4 bytes at offset 64, past the end of a 64-byte buffer";

Owned<cl_program> Unbuilt(const App& app, const std::string& source, const char* flags = "-O1 -gline-tables-only") {
  return app.FromSpirv(app.CompileToSpirv(source, flags));
}

Owned<cl_kernel> BuildKernel(cl_program program, const char* name = "k") {
  Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return Owned(clCreateKernel(program, name, nullptr));
}

// On (global int* a, int number), with 16 elements.
void RunAndPrint(const App& app, cl_kernel kernel, int number) {
  const Owned buffer = app.Filled(64);
  app.Launch(kernel, {}, buffer, number);
  for (const unsigned char byte : app.Read(buffer, 64)) std::printf("%d ", byte);
}

Owned<cl_program> Link(const App& app, std::initializer_list<cl_program> parts) {
  for (cl_program part : parts) Check(clCompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  return Owned(clLinkProgram(app.context, 0, nullptr, "", parts.size(), parts.begin(), nullptr, nullptr, nullptr));
}

void SpirvWithoutDebugInformation(bool buggy) {
  const App app;
  RunAndPrint(app, BuildKernel(Unbuilt(app, kPeek, "-O1")), 15 + buggy);
}
SCENARIO(SpirvWithoutDebugInformation)
    .Options(kOn)
    .Finds("out-of-bounds-read", kPastTheEnd)
    .With("/accesses/0/function", "k")
    .Prints("argument 0; ")
    .Prints("compile with -g to get the file and line");

void SpirvByTheExtension(bool buggy) {
  const App app;
  const std::string module = app.CompileToSpirv(kPeek, "-O1 -gline-tables-only");
  const auto create = app.Extension<decltype(clCreateProgramWithIL)>("clCreateProgramWithILKHR");
  RunAndPrint(app, BuildKernel(Owned(create(app.context, module.data(), module.size(), nullptr))), 15 + buggy);
}
SCENARIO(SpirvByTheExtension).Options(kOn).Finds("out-of-bounds-read", kPastTheEnd).With("/accesses/0/line", 2);

void SpirvWithSpecializationConstants(bool buggy) {
  const App app;
  const Owned program = Unbuilt(app, R"(
    __attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
    kernel void k(global int* a, int i) { a[__spirv_SpecConstant(7, 1) * i] = __spirv_SpecConstant(8, 33); })");
  const int stride = 15 + buggy;
  const int too_late = 99;
  Check(clSetProgramSpecializationConstant(program, 7, sizeof stride, &stride));
  const Owned kernel = BuildKernel(program);
  Check(clSetProgramSpecializationConstant(program, 7, sizeof too_late, &too_late));
  RunAndPrint(app, kernel, 1);
}
SCENARIO(SpirvWithSpecializationConstants)
    .Options("verify_proofs=1")
    .Finds("out-of-bounds-write", "at offset 64, past the end of a 64-byte buffer");

void SpirvThatIsLinked(bool buggy) {
  const App app;
  const std::string shared = "typedef struct { global int* data; int at; } Cursor; int Peek(Cursor cursor);\n";
  const Owned program =
      Link(app, {Unbuilt(app, shared + "kernel void k(global int* a, int i) { *a = Peek((Cursor){a, i}); }"),
                 Unbuilt(app, shared + "int Peek(Cursor cursor) { return cursor.data[cursor.at] + 1; }")});
  RunAndPrint(app, Owned(clCreateKernel(program, "k", nullptr)), 15 + buggy);
}
SCENARIO(SpirvThatIsLinked)
    .Options("verify_proofs=1")
    .Finds("out-of-bounds-read", kPastTheEnd)
    .With("/accesses/0/function", "Peek");

void SpirvLinkedWithSource() {
  const App app;
  const char* source = "int Twice(int x) { return 2 * x; }";
  const Owned program =
      Link(app, {Unbuilt(app, "int Twice(int x); kernel void k(global int* a, int i) { *a = Twice(i); }"),
                 Owned(clCreateProgramWithSource(app.context, 1, &source, nullptr, nullptr))});
  RunAndPrint(app, Owned(clCreateKernel(program, "k", nullptr)), 21);
}
SCENARIO(SpirvLinkedWithSource).Options(kOn).LeavesUnchecked("linked from both source and SPIR-V");

void SpirvReloadedAsABinary(bool buggy) {
  const App app;
  const Owned first = Unbuilt(app, kPeek);
  Check(clBuildProgram(first, 0, nullptr, "", nullptr, nullptr));
  std::vector<unsigned char> binary(Ask<size_t>(clGetProgramInfo, first, CL_PROGRAM_BINARY_SIZES));
  const unsigned char* bytes = binary.data();
  const size_t size = binary.size();
  Check(clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr));
  const Owned second(clCreateProgramWithBinary(app.context, 1, &app.device, &size, &bytes, nullptr, nullptr));
  RunAndPrint(app, BuildKernel(second), 15 + buggy);
}
SCENARIO(SpirvReloadedAsABinary).Options(kOn).Finds("out-of-bounds-read", kPastTheEnd);

// OpenCL C takes them only as numbers, which is what DPC++ makes of them too.
void SpirvWithPointersInAStructure(bool buggy) {
  const App app;
  const Owned kernel = BuildKernel(Unbuilt(app, R"(
    typedef struct { int at; ulong from, to; } View;
    kernel void k(View view) { *(global int*)view.to = ((global int*)view.from)[view.at] + 1; })",
                                           "-O1 -cl-std=CL2.0"));
  NextLineIs("created");
  auto* from = static_cast<int*>(app.SvmAlloc(64, /*fine_grained=*/true));
  auto* to = static_cast<int*>(app.SvmAlloc(64, /*fine_grained=*/true));
  std::fill_n(from, 16, 41);
  const struct {
    int at;
    int* from;
    int* to;
  } view{11 + buggy, from + 4, to};
  Check(
      clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof from, static_cast<const void*>(&view.from)));
  app.Launch(kernel, {}, view);
  app.Finish();
  std::printf("%d", *to);
  clSVMFree(app.context, from);
  clSVMFree(app.context, to);
}
SCENARIO(SpirvWithPointersInAStructure)
    .Options(kOn)
    .Finds("out-of-bounds-read", "at offset 64, past the end of a 64-byte SVM");

// The kernel without variables gets no say in where the others run.
void SpirvWithVariablesOfItsOwn(bool buggy) {
  const App app;
  const Owned program = Unbuilt(app, R"(
    global int kept[2];
    kernel void put(global int* a, int i) { kept[i] = 7; }
    kernel void plain(global int* a, int i) { a[i] = 5; }
    kernel void k(global int* a, int i) { a[0] = kept[i]; })",
                                "-O1 -cl-std=CL2.0");
  const Owned get = BuildKernel(program);
  RunAndPrint(app, Owned(clCreateKernel(program, "put", nullptr)), 1);
  RunAndPrint(app, Owned(clCreateKernel(program, "plain", nullptr)), 1);
  RunAndPrint(app, get, 1 + buggy);
}
SCENARIO(SpirvWithVariablesOfItsOwn)
    .Options(kOn)
    .Finds("out-of-bounds-read", "past the end of the 8-byte global variable \"kept\"")
    .Prints("(3 with kernel checks)");

void SpirvIgnoresAccessFlags(bool buggy) {
  const App app;
  const Owned kernel =
      BuildKernel(Unbuilt(app, "kernel void k(global int4* in, global int4* out) { out->y = in->x; }"));
  app.Launch(kernel, {}, app.Filled(64, 1, buggy ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY),
             app.Filled(64, 1, buggy ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY));
  app.Finish();
}
SCENARIO(SpirvIgnoresAccessFlags)
    .Options(kOn)
    .Finds("read-from-write-only", "that is CL_MEM_WRITE_ONLY")
    .Finds("write-to-read-only", "that is CL_MEM_READ_ONLY");

void SpirvLeavesAnImage(bool buggy) {
  const App app;
  const Owned kernel = BuildKernel(Unbuilt(app, R"(
    constant sampler_t none = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    kernel void k(read_only image2d_t from, write_only image2d_t to, int y) {
      write_imageui(to, (int2)(7, y), read_imageui(from, none, (int2)(2, y)));
    })"));
  const Owned from = app.Image(8, 4);
  const cl_uint colour[] = {7, 7, 7, 7};
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {8, 4, 1};
  Check(clEnqueueFillImage(app.queue, from, colour, origin, region, 0, nullptr, nullptr));
  app.Launch(kernel, {}, from, app.Image(8, 4), 3 + buggy);
  app.Finish();
}
SCENARIO(SpirvLeavesAnImage)
    .Options(kOn)
    .Finds("out-of-bounds-read", "read pixel (2, 4), outside an image of 8 x 4")
    .Finds("out-of-bounds-write", "wrote pixel (7, 4), outside an image of 8 x 4");

void SpirvReadsWhatWasNeverWritten(bool buggy) {
  const App app;
  const Owned kernel = BuildKernel(Unbuilt(app, "kernel void k(global int* in, global int* out) { *out = *in; }"));
  app.Launch(kernel, {}, buggy ? app.Buffer(64) : app.Filled(64), app.Buffer(64));
  app.Finish();
}
SCENARIO(SpirvReadsWhatWasNeverWritten).Options(kOn).Finds("uninitialized-read", "takes as input a 64-byte buffer");

void SpirvThatCannotBeRewrittenKeepsItsBands(bool buggy) {
  const App app;
  RunAndPrint(app, BuildKernel(Unbuilt(app, "kernel void k(global int* a, int i) { a[i] = 0; }")), 15 + buggy);
}
SCENARIO(SpirvThatCannotBeRewrittenKeepsItsBands)
    .Options("kernel_checks=1:rewriter=/bin/false")
    .Finds("out-of-bounds-write", "wrote 4 bytes past the end of a 64-byte buffer")
    .LeavesUnchecked("the rewriter gave no answer");

void SpirvThatIsNoneGetsTheDriversAnswer() {
  const App app;
  const std::string module = app.CompileToSpirv(kPeek, "-O1");
  for (const std::string& bytes : {std::string(), module.substr(0, 3), std::string("kernel void k() {}  ")}) {
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithIL(app.context, bytes.data(), bytes.size(), &error);
    std::printf("%d ", error);
    if (program) Check(clReleaseProgram(program));
  }
}
SCENARIO(SpirvThatIsNoneGetsTheDriversAnswer).Options(kOn);

// PoCL puts barriers into the first loop. The check on the copy, which is all that is left of the second, is then a
// branch behind one.
void SpirvKeepsItsGlobalIdBehindALoop() {
  const App app;
  const Owned kernel = BuildKernel(Unbuilt(app, R"(
    kernel void k(global const int* in, global uchar* out, int n) {
      int counts[16] = {0}, copy[16];
      for (int i = 0; i < n; ++i) ++counts[in[i] & 15];
      for (int i = 0; i < n; ++i) copy[i] = counts[i];
      out[get_global_id(0)] = copy[get_global_id(0) & 15] + 1;
    })",
                                           "-O2"));
  const Owned out = app.Filled(32, 0);
  app.Launch(kernel, {.global = 32, .local = 32}, app.Filled(64), out, 16);
  for (const unsigned char byte : app.Read(out, 32)) std::printf("%d ", byte);
}
SCENARIO(SpirvKeepsItsGlobalIdBehindALoop).Options(kOn);

// For Intel's GPU compiler.
void NoExecutionSpirvCopyIsBuilt() {
  const App app;
  const Owned kernel = BuildKernel(Unbuilt(app, "kernel void k(global int* a) { a[a[0]] = 1; }"));
  app.Launch(kernel, {}, app.Filled(64, 0));
  app.Finish();
}
SCENARIO(NoExecutionSpirvCopyIsBuilt).Options(kOn).NeverPrints("without kernel checks");

}  // namespace
}  // namespace clsan::test
