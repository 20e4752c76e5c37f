#include "intercept/process.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "guards/inspections.h"
#include "guards/schedule.h"
#include "objects/leaks.h"
#include "objects/ledger.h"
#include "report/symbolizer.h"
#include "runtime/journal.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"
#include "stacks/stacks.h"
#include "support/mutexes.h"

namespace clsan {
namespace {

constinit std::atomic<pid_t> checked_process = 0;
constinit std::atomic<bool> reported = false;

void LockAll() {
  for (std::mutex& mutex : all_mutexes) mutex.lock();
}

void UnlockAll() {
  for (std::mutex& mutex : all_mutexes) mutex.unlock();
}

void StartInChild() {
  UnlockAll();
  checked_process = getpid();
  journal::ForgetParent();
  ForgetInspections();
  Lock lock;
  ledger::DisownAll(lock);
}

// The thread holds the Lock if it calls exit from a signal handler that interrupted clsan.
bool CanFinish() { return checked_process == getpid() && !Lock::HeldByThisThread() && !reported; }

bool OwnsAnything() {
  Lock lock;
  return !ledger::OwnedObjects(lock).empty();
}

// Opened after the libraries' destructors have run, libdw would have its dependencies started a second time.
void PrepareForReport() {
  if (CanFinish() && OwnsAnything()) Symbolizer::Available();
}

bool Start() {
  if (CurrentSettings().kernel_checks) NoteSkip(Skip::kNoKernelChecks);
  if (!CanUnwind()) NoteSkip(Skip::kNoUnwinder);
  journal::Open();
  std::atexit(PrepareForReport);
  pthread_atfork(LockAll, UnlockAll, StartInChild);
  checked_process = getpid();
  return true;
}

void LastCheck() {
  try {
    if (CanFinish()) guards::CheckBeforeExit();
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
      findings = DescribeLeaks(lock, ledger::OwnedObjects(lock));
      totals = ledger::RunTotals(lock);
    }
    const bool failed = journal::Close(std::move(findings), totals);
    return failed && (status & 0xFF) == 0 ? static_cast<int>(CurrentSettings().error_exitcode) : status;
  } catch (const std::exception&) {
    Warn("out of memory while making the report");
    return status;
  }
}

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
      if (gettid() == getpid()) LastCheck();
    }
  };
  [[maybe_unused]] static thread_local BeforeAnyHandler hook;
}

}  // namespace clsan
