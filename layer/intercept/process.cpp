#include "intercept/process.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cstdlib>
#include <optional>

#include "checks/enable.h"
#include "core/crashes.h"
#include "core/flights.h"
#include "core/ledger/leaks.h"
#include "core/ledger/ledger.h"
#include "core/readbacks.h"
#include "core/spans.h"
#include "core/waits.h"
#include "intercept/heap_adapter.h"
#include "intercept/redirection_adapter.h"
#include "intercept/unknown_functions.h"
#include "options/settings.h"
#include "recorder/recorder.h"
#include "recorder/standard_error.h"
#include "recorder/unchecked.h"
#include "report/symbolizer.h"
#include "stacks/python_stack.h"
#include "stacks/stacks.h"
#include "support/mutexes.h"
#include "support/own_stack.h"
#include "support/real_dlsym.h"
#include "support/thread_id.h"

namespace clsan {
namespace {

constinit std::atomic<bool> reported = false;

// A signal handler that has interrupted clsan may fork. The child is then left unchecked.
constinit thread_local Lock* lock_for_fork = nullptr;

// All but that of the Lock.
std::span<SpinMutex> LaterMutexes() { return std::span(all_mutexes).subspan(1); }

void LockAll() {
  if (HoldsAnyMutex()) return;
  lock_for_fork = new Lock();
  for (SpinMutex& mutex : LaterMutexes()) mutex.lock();
}

void UnlockAll() {
  if (!lock_for_fork) return;
  for (SpinMutex& mutex : LaterMutexes()) mutex.unlock();
  delete std::exchange(lock_for_fork, nullptr);
}

void StartInChild() {
  if (!lock_for_fork) return;
  ForgetHostRanges();
  lock_for_fork->DropDeferred();
  UnlockAll();
  checked_process = getpid();
  recorder::ForgetParent();
  ForgetReadbacks();
  Lock lock;
  ledger::DisownAll(lock);
  flights::Forget(lock);
  TellChecks<&Check::Forked>(lock);
  lock.DropDeferred();
}

// The thread holds a mutex if it calls exit from a signal handler that interrupted clsan.
bool CanFinish() { return checked_process == getpid() && !HoldsAnyMutex() && !reported; }

bool OwnsAnything() {
  Lock lock;
  return !ledger::OwnedObjects(lock).empty();
}

int Report(int status);
void EndAtOnce();

void PrepareForReport() {
  // Opened after the libraries' destructors have run, libdw would have its dependencies started a second time.
  if (CanFinish() && OwnsAnything()) OnOwnStack([] { Symbolizer::Available(); });
  // LeakSanitizer ends the process before our turn would come. Set this late, the callback displaces the program's own
  // for that ending alone.
  using SetCallback = void (*)(void (*)());
  if (const auto set = reinterpret_cast<SetCallback>(RealDlsym(RTLD_DEFAULT, "__sanitizer_set_death_callback")))
    set([] { Report(1); });
}

bool Start() {
  SetRedirectionsSeen(SeesRedirections());
  SetUpStacks(CurrentSettings().stack_depth);
  EnableChecks(CurrentSettings());
  if (!CanUnwind()) NoteSkip(Skip::kNoUnwinder);
  if (PythonIsUnknown()) NoteSkip(Skip::kUnknownPython);
  frees_seen = FindFreesSeen();
  recorder::Open();
  crashes::Start();
  std::atexit(PrepareForReport);
  std::at_quick_exit(EndAtOnce);
  pthread_atfork(LockAll, UnlockAll, StartInChild);
  checked_process = getpid();
  return true;
}

void LastCheck() {
  try {
    if (CanFinish()) FinishAllChecks();
  } catch (const std::exception&) {
    GiveUp();
  }
}

// Returns the status with which the process should end.
int Report(int status) {
  if (!CanFinish() || reported.exchange(true)) return status;
  try {
    std::vector<Finding> findings;
    Totals totals;
    {
      Lock lock;
      AbandonReadbacks(lock);
      findings = DescribeLeaks(lock, spans::UnreportedObjects(lock));
      TellChecks<&Check::Exit>(lock, findings);
      NoteUnknownFunctions();
      totals = ledger::RunTotals(lock);
    }
    const bool failed = recorder::Close(std::move(findings), totals);
    return failed && (status & 0xFF) == 0 ? static_cast<int>(CurrentSettings().error_exitcode) : status;
  } catch (const std::exception&) {
    Warn("out of memory while making the report");
    return status;
  }
}

// The handler may have interrupted malloc or the driver, so nothing can be done there.
bool InSignalHandler() {
  bool interrupted = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        int before_instruction = 0;
        _Unwind_GetIPInfo(frame, &before_instruction);
        *static_cast<bool*>(found) = before_instruction != 0;
        return before_instruction != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &interrupted);
  return interrupted;
}

// For endings that run no destructors.
int ReportAtOnce(int status) {
  if (!CanFinish() || InSignalHandler()) return status;
  LastCheck();
  return Report(status);
}

// quick_exit does not tell its handlers the status, so that stays as it is.
void EndAtOnce() { ReportAtOnce(1); }

// atexit would run before the program's static destructors, and this destructor runs before those of the program's
// libraries. But a handler that is registered now runs after all of them, learns the status, and may call exit again
// with buffered output intact. The library is linked with -z nodelete, so that this runs only at exit.
[[gnu::destructor]] void ReportAfterEverything() {
  if (checked_process == 0) return;
  on_exit(
      [](int status, void*) {
        if (const int changed = Report(status); changed != status) std::exit(changed);
      },
      nullptr);
}

}  // namespace

void EnsureStarted() { [[maybe_unused]] static const bool started = Start(); }

void ScheduleLastCheck() {
  // Later than the driver's own handlers were registered, so it runs before them.
  [[maybe_unused]] static const int registered = std::atexit(LastCheck);
  // exit runs its thread's destructors earlier still, before the statics of a compiler that a pending launch may need.
  struct BeforeAnyHandler {
    ~BeforeAnyHandler() {
      if (ThreadId() == getpid()) LastCheck();
    }
  };
  [[maybe_unused]] static thread_local BeforeAnyHandler hook;
}

}  // namespace clsan

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming): the C library and the sanitizers name these
extern "C" {

void _exit(int status) {
  for (status = clsan::ReportAtOnce(status);;) syscall(SYS_exit_group, status);
}

void _Exit(int status) noexcept { _exit(status); }

// GCC's AddressSanitizer refuses to start when another library is preloaded in front of it.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }
}
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
