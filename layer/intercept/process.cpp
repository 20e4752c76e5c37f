#include "intercept/process.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include <sys/syscall.h>
#include <unwind.h>
#include "guards/schedule.h"
#include "host/loans.h"
#include "intercept/heap_adapter.h"
#include "intercept/redirection_adapter.h"
#include "intercept/unknown_functions.h"
#include "kernel_checks/logbook.h"
#include "kernel_checks/rewriter_process.h"
#include "objects/census.h"
#include "objects/leaks.h"
#include "objects/ledger.h"
#include "objects/readbacks.h"
#include "objects/stranded.h"
#include "report/symbolizer.h"
#include "runtime/journal.h"
#include "runtime/settings.h"
#include "runtime/standard_error.h"
#include "runtime/unchecked.h"
#include "stacks/python_stack.h"
#include "stacks/stacks.h"
#include "support/mutexes.h"
#include "support/own_stack.h"
#include "support/real_dlsym.h"

namespace clsan {
namespace {

constinit std::atomic<pid_t> checked_process = 0;
constinit std::atomic<bool> reported = false;

// A signal handler that has interrupted clsan may fork. The child is then left unchecked.
constinit thread_local bool locked_for_fork = false;

void LockAll() {
  locked_for_fork = !HoldsAnyMutex();
  if (!locked_for_fork) return;
  for (SpinMutex& mutex : all_mutexes) mutex.lock();
}

void UnlockAll() {
  if (!locked_for_fork) return;
  for (SpinMutex& mutex : all_mutexes) mutex.unlock();
}

void StartInChild() {
  if (!locked_for_fork) return;
  host::ForgetLoans();
  UnlockAll();
  checked_process = getpid();
  journal::ForgetParent();
  ForgetReadbacks();
  Lock lock;
  ledger::DisownAll(lock);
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
  if (CurrentSettings().kernel_checks) kernel_checks::FindRewriter();
  if (!CanUnwind()) NoteSkip(Skip::kNoUnwinder);
  if (PythonIsUnknown()) NoteSkip(Skip::kUnknownPython);
  host::SetFreesSeen(FindFreesSeen());
  journal::Open();
  std::atexit(PrepareForReport);
  std::at_quick_exit(EndAtOnce);
  pthread_atfork(LockAll, UnlockAll, StartInChild);
  checked_process = getpid();
  return true;
}

void LastCheck() {
  try {
    if (!CanFinish()) return;
    kernel_checks::ReadAllLogbooks();
    guards::CheckBeforeExit();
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
      guards::NoteUnfinished(lock);
      kernel_checks::NoteUnreadLogbooks(lock);
      const std::vector<Ref<Object>> owned = ledger::OwnedObjects(lock);
      findings = DescribeLeaks(lock, owned);
      for (const Ref<Object>& object : owned) {
        const Event* event = As<Event>(object.get());
        if (auto stranded = event ? DescribeStranded(lock, *event) : std::nullopt)
          findings.push_back(std::move(*stranded));
      }
      census::SampleNow(lock);
      NoteUnknownFunctions();
      totals = ledger::RunTotals(lock);
    }
    const bool failed = journal::Close(std::move(findings), totals);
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

bool HasStarted() { return checked_process != 0; }

void ScheduleLastCheck() {
  // Later than the driver's own handlers were registered, so it runs before them.
  [[maybe_unused]] static const int registered = std::atexit(LastCheck);
  // exit runs its thread's destructors earlier still, before the statics of a compiler that a pending launch may need.
  struct BeforeAnyHandler {
    ~BeforeAnyHandler() {
      if (gettid() == getpid()) LastCheck();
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
