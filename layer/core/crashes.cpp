#include "core/crashes.h"

#include <unistd.h>
#include <unwind.h>

#include <ctime>
#include <set>

#include "core/check.h"
#include "core/flights.h"
#include "core/ledger/leaks.h"
#include "core/ledger/ledger.h"
#include "options/settings.h"
#include "recorder/recorder.h"
#include "recorder/standard_error.h"
#include "support/crashing.h"
#include "support/own_stack.h"
#include "support/real_dlsym.h"
#include "support/signal_chain.h"
#include "support/text.h"
#include "support/thread_id.h"

namespace clsan::crashes {
namespace {

constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
constexpr time_t kLongestReportSeconds = 5;
// So that it stays within the limit on a record's size.
constexpr size_t kMostLaunches = 32;
constexpr size_t kMostArguments = 256;
constexpr size_t kMostSites = 10'000;

constinit std::atomic<bool> is_on = false;
constinit uintptr_t abort_function = 0;
constinit std::atomic<uint64_t> in_front_ms = 0;

constinit std::atomic<pid_t> reporter = 0;  // The thread that is at it.
constinit std::atomic<int> reported_signal = 0;
constinit std::atomic<const std::string*> text_without_names = nullptr;

std::vector<LiveObjects> CountLiveObjects(Lock& lock) {
  std::map<StackId, LiveObjects> by_site;
  std::set<const Memory*> pinned;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (object->ignored) continue;
    LiveObjects& site =
        by_site.try_emplace(object->created, LiveObjects{Noun(object->type), object->created}).first->second;
    ++site.count;
    site.bytes += object->OwnBytes();
    if (const Memory* root = StorageBehind(*object);
        root && CountsForItsHolders(lock, *root) && pinned.insert(root).second)
      site.bytes += root->size;
  }
  std::vector<LiveObjects> live;
  for (auto& [stack, site] : by_site) live.push_back(std::move(site));
  SortLargestFirst(live);
  live.resize(std::min(live.size(), kMostSites));
  return live;
}

DeathRecord Describe(Lock& lock, int signal, const siginfo_t* info) {
  DeathRecord death{.signal = SignalName(signal), .is_seen_inside = true, .live = CountLiveObjects(lock)};
  if (info && info->si_code > 0 && info->si_code != SI_KERNEL && (signal == SIGSEGV || signal == SIGBUS))
    death.address = Hex(reinterpret_cast<uintptr_t>(info->si_addr));
  auto [flights, is_whole] = flights::Unwaited(lock, nullptr);
  death.has_more_launches = !is_whole || flights.size() > kMostLaunches;
  if (flights.size() > kMostLaunches)
    flights.erase(flights.begin() + kMostLaunches / 2, flights.end() - kMostLaunches / 2);
  for (const flights::Flight& flight : flights) {
    const LaunchRecord& launch = *flight.launch;
    const Range& range = launch.shapes.back().range;
    std::vector<std::string> arguments = launch.DescribeArguments();
    arguments.resize(std::min(arguments.size(), kMostArguments));
    death.launches.push_back({launch.kernel->name, range.Describe(), std::move(arguments), launch.site, flight.count});
  }
  return death;
}

// The Lock keeps other threads from ending the process first, so it is never let go.
void Report(int signal, const siginfo_t* info) {
  static auto* const lock = new Lock();
  const DeathRecord death = Describe(*lock, signal, info);
  std::vector<Finding> findings;
  TellChecks<&Check::Crashing>(*lock, findings);
  const std::string* text = text_without_names =
      new std::string(recorder::RecordDeath(death, findings, ledger::RunTotals(*lock)));
  if (!text->empty()) recorder::PrintDeath(death, findings);
  text_without_names = nullptr;
}

// The same signal comes again to this thread if the report takes too long, as when malloc is locked for good.
std::optional<timer_t> StartWatchdog(int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = ThreadId();
  timer_t timer{};
  const itimerspec limit{{}, {kLongestReportSeconds, 0}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return std::nullopt;
  timer_settime(timer, 0, &limit, nullptr);
  return timer;
}

bool OnSignal(int signal, siginfo_t* info, void* context, SignalStage stage);

void ReportOnce(int signal, const siginfo_t* info) {
  // On a CPU, all of a driver's threads run into the same fault.
  for (pid_t none = 0; !reporter.compare_exchange_strong(none, ThreadId()); none = 0) usleep(1000);
  // A signal may have interrupted clsan itself.
  const bool can_report = !HoldsAnyMutex() && !GaveUp() && reported_signal == 0;
  const std::optional<timer_t> watchdog =
      can_report && PutInFront(signal, OnSignal) ? StartWatchdog(signal) : std::nullopt;
  if (watchdog) {
    reported_signal = signal;
    sigset_t crashes;
    sigset_t mask;
    sigemptyset(&crashes);
    for (const int one : kSignals) sigaddset(&crashes, one);
    pthread_sigmask(SIG_UNBLOCK, &crashes, &mask);
    is_crashing = true;
    try {
      OnOwnStack([&] { Report(signal, info); });
    } catch (const std::exception&) {
      DieNowOf(signal);
    }
    timer_delete(*watchdog);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  }
  reporter = 0;
}

// It ends the process even if a handler returns.
bool IsInsideAbort() {
  bool found = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        *static_cast<bool*>(data) = _Unwind_GetRegionStart(frame) == abort_function;
        return *static_cast<bool*>(data) ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &found);
  return found;
}

bool OnSignal(int signal, siginfo_t* info, void* /*context*/, SignalStage stage) {
  if (reporter == ThreadId()) {
    if (const std::string* text = text_without_names.exchange(nullptr)) Say(*text);
    DieNowOf(reported_signal);
  }
  const bool is_fatal = stage == SignalStage::kBeforeDefault ||
                        (stage == SignalStage::kAfterHandler && signal == SIGABRT && IsInsideAbort());
  if (is_fatal && recorder::IsOpenInThisProcess()) ReportOnce(signal, info);
  return false;
}

}  // namespace

void Start() {
  if (!CurrentSettings().report_crashes) return;
  abort_function = reinterpret_cast<uintptr_t>(RealDlsym(RTLD_NEXT, "abort"));
  const Lock lock;
  for (const int signal : kSignals) {
    if (HasDefaultAction(signal)) PutInFront(signal, OnSignal);
  }
  is_on = true;
}

void StayInFront() {
  if (!is_on) return;
  const Lock lock;
  for (const int signal : kSignals) {
    if (signal == SIGABRT || HasOneShotHandler(signal)) PutInFront(signal, OnSignal);
  }
}

void StayInFrontNowAndThen() {
  constexpr uint64_t kIntervalMs = 20;  // A driver's compiler takes longer.
  const uint64_t now_ms = CoarseMs();
  if (now_ms - in_front_ms.load(std::memory_order_relaxed) < kIntervalMs) return;
  in_front_ms = now_ms;
  StayInFront();
}

void BeforeRaise(int signal) {
  if (is_on && std::count(kSignals.begin(), kSignals.end(), signal) > 0 && HasDefaultAction(signal) &&
      reporter != ThreadId() && recorder::IsOpenInThisProcess())
    ReportOnce(signal, nullptr);
}

}  // namespace clsan::crashes
