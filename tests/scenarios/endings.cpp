// Forks, and the ways in which a process can end.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

void LeakIf(bool buggy) {
  App app;
  Owned buffer = app.Buffer(100);
  if (buggy) buffer.Leak();
}

void LeakAtUnderscoreExit(bool buggy) {
  LeakIf(buggy);
  _exit(0);
}
SCENARIO(LeakAtUnderscoreExit).NeedsPreload().Finds("leak", "1 buffer");

void ForkedChildKeepsQuiet(bool buggy) {
  LeakIf(buggy);
  App app;
  for (const bool runs_handlers : {false, true}) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) runs_handlers ? std::exit(0) : _exit(0);
    int status = -1;
    Require(waitpid(child, &status, 0) == child && status == 0);
  }
}
SCENARIO(ForkedChildKeepsQuiet).Finds("leak", "1 buffer").With("/count", 1);

void TrapAtEachNewError(bool buggy) {
  static volatile sig_atomic_t traps = 0;
  App app;
  std::signal(SIGTRAP, [](int) { traps = traps + 1; });
  cl_mem dead = app.Buffer(16).Reset();
  for (int i = 0; i < 3 && buggy; ++i) clReleaseMemObject(dead);
  Require(traps == (buggy ? 1 : 0));
}
SCENARIO(TrapAtEachNewError).Options("trap_on_error=1").Finds("over-release", "16-byte buffer");

// As the JVM does.
void ProgramThatHandlesItsOwnFaults() {
  static sigjmp_buf recovery;
  App app;
  std::signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
  Owned buffer = app.Buffer(16);
  app.Zero(buffer, 0, 16);
  app.Finish();
  if (sigsetjmp(recovery, 1) == 0) std::raise(SIGSEGV);
  std::puts("recovered");
}
SCENARIO(ProgramThatHandlesItsOwnFaults);

void LeakByALibraryThatIsUnloaded(bool buggy) {
  App app;
  void* library = dlopen(HelperPath("libplugin.so").c_str(), RTLD_NOW);
  cl_mem buffer = reinterpret_cast<cl_mem (*)(cl_context)>(dlsym(library, "MakePluginBuffer"))(app.context);
  Require(dlclose(library) == 0 &&
          dlopen(HelperPath("libvendor_layer.so").c_str(), RTLD_NOW));  // It may take the same place.
  if (!buggy) Check(Release(buffer));
}
SCENARIO(LeakByALibraryThatIsUnloaded)
    .Finds("leak", "1 buffer")
    .With("/sites/0/stack/0/function", "MakePluginBuffer")
    .Prints("plugin.cpp:");

// The bits of `path` choose the lines that the stack passes through.
void CreateAt(const App& app, int path) {
  if (path > 1 && path % 2 == 0) return CreateAt(app, path / 2);
  if (path > 1) return CreateAt(app, path / 2);
  app.Buffer(64);
}

// By then stacks are recorded in their packed form.
void KilledAfterVeryManyStacks(bool buggy) {
  const App app;
  for (int path = 0; path < 1200; ++path) CreateAt(app, 2048 + path);
  const Owned last = app.Buffer(1 << 20);
  AdvanceClock(1000);
  app.Finish();
  if (buggy) kill(getpid(), SIGKILL);
}
SCENARIO(KilledAfterVeryManyStacks)
    .NeedsLauncher()
    .DiesOf(SIGKILL)
    .Prints("(it died of SIGKILL)")
    .Prints("1 buffer (1048576 bytes) from clCreateBuffer in clsan::test::App::Buffer");

}  // namespace
}  // namespace clsan::test
