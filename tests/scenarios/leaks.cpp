#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void LeakedBuffer(bool buggy) {
  App app;
  NextLineIs("created");
  Owned buffer = app.Buffer(1000, CL_MEM_READ_ONLY);
  if (buggy) buffer.Leak();
}
SCENARIO(LeakedBuffer)
    .Finds("leak", "1 buffer (READ_ONLY) of 1000 bytes never released")
    .With("/severity", "error")
    .With("/count", 1)
    .With("/bytes", 1000)
    .With("/sites/0/call", "clCreateBuffer")
    .With("/keeps/0/object", "context")
    .NeverPrints("libclsan.so")
    .NeverPrints("layer/intercept");

void LeakedContext(bool buggy) {
  App app;
  if (buggy) app.context.Leak();
}
SCENARIO(LeakedContext).Finds("leak", "1 context");

void LeakedQueue(bool buggy) {
  App app;
  if (buggy) app.queue.Leak();
}
SCENARIO(LeakedQueue).Finds("leak", "1 queue").With("/keeps/0/object", "context");

void LeakedImage(bool buggy) {
  App app;
  Owned image = app.Image(16, 8);
  if (buggy) image.Leak();
}
SCENARIO(LeakedImage).Finds("leak", "1 image").With("/sites/0/call", "clCreateImage");

void LeakedPipe(bool buggy) {
  App app;
  SkipUnless(app.Has(CL_DEVICE_PIPE_SUPPORT), "pipes");
  Owned pipe(clCreatePipe(app.context, 0, 4, 16, nullptr, nullptr));
  if (buggy) pipe.Leak();
}
SCENARIO(LeakedPipe).Finds("leak", "1 pipe");

void LeakedSampler(bool buggy) {
  App app;
  SkipUnless(app.Has(CL_DEVICE_IMAGE_SUPPORT), "images");
  Owned sampler(clCreateSampler(app.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, nullptr));
  if (buggy) sampler.Leak();
}
SCENARIO(LeakedSampler).Finds("leak", "1 sampler");

void LeakedProgram(bool buggy) {
  App app;
  Owned program = app.Program();
  if (buggy) program.Leak();
}
SCENARIO(LeakedProgram).Finds("leak", "1 program");

void LeakedKernelKeepsProgramAndContext(bool buggy) {
  App app;
  NextLineIs("kept");
  Owned program = app.Program();
  Owned kernel(clCreateKernel(program, "copy", nullptr));
  if (buggy) kernel.Leak();
}
SCENARIO(LeakedKernelKeepsProgramAndContext)
    .Finds("leak", "1 kernel (\"copy\")")
    .With("/keeps/0/object", "program")
    .With("/keeps/1/object", "context")
    .With("/keeps/1/depth", 1)
    .Prints("keeps alive 1 program");

void LeakedKernelsOfAWholeProgram(bool buggy) {
  App app;
  cl_kernel kernels[2];
  Check(clCreateKernelsInProgram(app.Program("kernel void a() {} kernel void b() {}"), 2, kernels, nullptr));
  for (cl_kernel kernel : kernels) {
    if (!buggy) Check(Release(kernel));
  }
}
SCENARIO(LeakedKernelsOfAWholeProgram).Finds("leak", "2 kernels").With("/keeps/0/count", 1);

void LeakedLaunchEvents(bool buggy) {
  App app;
  Owned buffer = app.Buffer(64);
  for (int i = 0; i < 5; ++i) {
    Owned event = app.Zero(buffer, 0, 64);
    if (buggy) event.Leak();
  }
  app.Finish();
}
SCENARIO(LeakedLaunchEvents).Finds("leak", "5 events (NDRangeKernel, \"zero\")").With("/count", 5);

void LeakedUserEvent(bool buggy) {
  App app;
  Owned event = app.UserEvent();
  Check(clSetUserEventStatus(event, CL_COMPLETE));
  if (buggy) event.Leak();
}
SCENARIO(LeakedUserEvent).Finds("leak", "1 event").With("/sites/0/call", "clCreateUserEvent");

void LeakedSubDevice(bool buggy) {
  SkipUnless(!PlatformIs("rusticl"), "sub-devices");
  const cl_device_partition_property one_unit_each[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint count = 0;
  SkipUnless(clCreateSubDevices(TestDevice(), one_unit_each, 0, nullptr, &count) == CL_SUCCESS, "sub-devices");
  std::vector<cl_device_id> parts(count);
  Check(clCreateSubDevices(TestDevice(), one_unit_each, count, parts.data(), nullptr));
  if (buggy) parts.pop_back();
  for (cl_device_id part : parts) Check(Release(part));
}
SCENARIO(LeakedSubDevice).Finds("leak", "1 sub-device");

void LeakedSubBufferHoldsItsParent(bool buggy) {
  App app;
  NextLineIs("kept");
  Owned parent = app.Buffer(8192);
  Owned part = App::SubBuffer(parent, 0, 100);
  if (buggy) part.Leak();
}
SCENARIO(LeakedSubBufferHoldsItsParent)
    .Finds("leak", "holding 8192 bytes in all")
    .With("/object", "sub-buffer")
    .With("/keeps/0/object", "buffer")
    .With("/keeps/0/bytes", 8192);

void ParentOfTwoLeaksCountsOnce(bool buggy) {
  App app;
  Owned parent = app.Buffer(8192);
  Owned first = App::SubBuffer(parent, 0, 100);
  Owned second = App::SubBuffer(parent, 0, 200);
  if (!buggy) return;
  first.Leak();
  second.Leak();
}
SCENARIO(ParentOfTwoLeaksCountsOnce)
    .Finds("leak", "1 sub-buffer")
    .With("/bytes", 8192)
    .Finds("leak", "1 sub-buffer")
    .With("/bytes", 0);

void LeaksRankedByBytes(bool buggy) {
  App app;
  std::vector<Owned<cl_mem>> buffers;
  for (int i = 0; i < 20; ++i) buffers.push_back(app.Buffer(10));
  for (int i = 0; i < 2; ++i) buffers.push_back(app.Buffer(1000));
  for (int i = 0; i < 3; ++i) buffers.push_back(app.Buffer(1000));
  for (Owned<cl_mem>& buffer : buffers) {
    if (buggy) buffer.Leak();
  }
}
SCENARIO(LeaksRankedByBytes)
    .Finds("leak", "3 buffers")
    .With("/bytes", 3000)
    .Finds("leak", "2 buffers")
    .With("/bytes", 2000)
    .Finds("leak", "20 buffers")
    .With("/bytes", 200);

void HistoryGroupedBySite(bool buggy) {
  App app;
  Owned buffer = app.Buffer(64);
  NextLineIs("retained");
  for (int i = 0; i < 1000; ++i) Check(clRetainMemObject(buffer));
  NextLineIs("released");
  for (int i = buggy ? 1 : 0; i < 1000; ++i) Check(clReleaseMemObject(buffer));
}
SCENARIO(HistoryGroupedBySite)
    .Finds("leak", "1 buffer")
    .With("/history/0/count", 1000)
    .With("/history/1/count", 999)
    .With("/history/2/count", 1)
    .Prints("retained 1000 times at");

[[gnu::always_inline]] inline cl_mem InlinedAllocator(cl_context context) {
  NextLineIs("created");
  return clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr);
}

void LeakInAnInlinedFunction(bool buggy) {
  App app;
  NextLineIs("created");
  Owned buffer(InlinedAllocator(app.context));
  if (buggy) buffer.Leak();
}
SCENARIO(LeakInAnInlinedFunction).Finds("leak", "1 buffer").Prints("InlinedAllocator").Prints("(inlined)");

}  // namespace
}  // namespace clsan::test
