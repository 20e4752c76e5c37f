// Leaks that cost nothing more as the program goes on, and those that do.

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void SingletonsAndARepeatedLeak(bool buggy) {
  App app;
  const auto drop = [&](auto object) { return buggy ? void(object.Leak()) : void(); };
  NextLineIs("created");
  drop(app.Buffer(5000));
  drop(app.Queue());
  drop(app.Buffer(4000));
  for (int i = 0; i < 3; ++i) drop(app.Buffer(10));
  drop(app.Buffer(2 << 20));
}
SCENARIO(SingletonsAndARepeatedLeak)
    .Finds("leak", "of 2097152 bytes")
    .Finds("leak", "3 buffers")
    .Finds("leak", "of 5000 bytes")
    .Finds("leak", "of 4000 bytes")
    .Finds("leak", "1 queue")
    .Prints("leak: 3 objects made once and never released")
    .Prints("  1 queue from clCreateCommandQueue in ");

void CachesAreMadeOnceAndALoopIsNot(bool buggy) {
  App app;
  const auto drop = [&](auto object) { return buggy ? void(object.Leak()) : void(); };
  const Owned program = app.Program();
  for (const char* name : {"zero", "copy", "add_one"}) drop(Owned(clCreateKernel(program, name, nullptr)));
  for (const char* name : {"zero", "zero"}) drop(Owned(clCreateKernel(program, name, nullptr)));
  for (const char* source : {"kernel void a() {}", "kernel void b() {}"}) drop(app.Unbuilt(source));
  // As on an error path.
  for (int i = 0; i < 3; ++i) {
    Owned event = app.UserEvent();
    if (i == 1) drop(std::move(event));
  }
}
SCENARIO(CachesAreMadeOnceAndALoopIsNot)
    .Options("warn_made_once=1")
    .Finds("leak", "2 kernels")
    .With("/severity", "error")
    .Finds("leak", "1 event")
    .With("/severity", "error")
    .Finds("leak", "3 kernels")
    .With("/severity", "warning")
    .Finds("leak", "2 programs")
    .With("/severity", "warning");

void RetainThatRepeatsIsNotMadeOnce(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(100);
  for (int i = 0; i < 5 && buggy; ++i) Check(clRetainMemObject(buffer));
}
SCENARIO(RetainThatRepeatsIsNotMadeOnce)
    .Options("warn_made_once=1")
    .Finds("leak", "1 buffer")
    .With("/severity", "error");

}  // namespace
}  // namespace clsan::test
