// A stack that keeps coming is known without unwinding. One that only looks like it must not be taken for it.

#include <alloca.h>
#include <dlfcn.h>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

constexpr int kUntilKnown = 200;

// Whoever calls it, OpenCL is called with the stack pointer at the same distance from `floor`.
cl_mem CreateAtDepth(cl_context context, const char* floor) {
  void* volatile room = alloca(static_cast<size_t>(static_cast<const char*>(__builtin_frame_address(0)) - floor));
  return room ? clCreateBuffer(context, 0, 64, nullptr, nullptr) : nullptr;
}

cl_mem ShallowCaller(cl_context context, const char* floor) { return CreateAtDepth(context, floor); }

cl_mem DeepCaller(cl_context context, const char* floor) {
  [[maybe_unused]] volatile char keeps_old_return_addresses[512];
  return CreateAtDepth(context, floor);
}

void LeakUnderAFrameOfVaryingSize(bool buggy) {
  const App app;
  const char* floor = static_cast<const char*>(__builtin_frame_address(0)) - 16384;
  cl_context context = app.context;
  cl_mem buffers[kUntilKnown + 1];
  for (int i = 0; i <= kUntilKnown; ++i) buffers[i] = (i < kUntilKnown ? ShallowCaller : DeepCaller)(context, floor);
  for (int i = 0; i < kUntilKnown + (buggy ? 0 : 1); ++i) Check(Release(buffers[i]));
}
SCENARIO(LeakUnderAFrameOfVaryingSize).Finds("leak", "1 buffer").Prints("DeepCaller").NeverPrints("ShallowCaller");

void LeakByALibraryInAnothersPlace(bool buggy) {
  const App app;
  AdvanceClock(0);
  for (const bool is_second : {false, true}) {
    void* library = dlopen(HelperPath(is_second ? "libother_plugin.so" : "libplugin.so").c_str(), RTLD_NOW);
    const auto make =
        reinterpret_cast<cl_mem (*)(cl_context)>(dlsym(library, is_second ? "MakeOtherBuffer" : "MakePluginBuffer"));
    for (int i = 0; i < kUntilKnown; ++i) {
      Owned buffer(make(app.context));
      if (buggy && is_second && i == 0) buffer.Leak();
    }
    Require(dlclose(library) == 0);
  }
}
SCENARIO(LeakByALibraryInAnothersPlace)
    .NeedsPreload()
    .Finds("leak", "1 buffer")
    .With("/sites/0/stack/0/function", "MakeOtherBuffer");

}  // namespace
}  // namespace clsan::test
