#include "support/signal_chain.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <utility>

#include "support/thread_id.h"

namespace clsan {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

// A later handler may keep ours, to call it or to put it back. So each installation has a function of its own, or the
// chain could become a loop.
struct Link {
  int signal = 0;
  SignalFilter filter = nullptr;
  struct sigaction previous {};
  mutable std::atomic<bool> is_spent = false;  // A one-shot handler has had its signal.
  mutable std::atomic<uint32_t> returns = 0;   // To a later handler, in place of the default action.
};

// That handler may recover. Or it counts on ours to end the process, and returns to the same fault for ever.
constexpr uint32_t kMostReturns = 100'000;

constinit std::array<Link, 32> links{};

void SetDefault(int signal) {
  const struct sigaction action {};
  sigaction(signal, &action, nullptr);
}

void Send(int signal) { syscall(SYS_tgkill, getpid(), ThreadId(), signal); }

const Link* FindLink(const struct sigaction& action);

struct Caller {
  bool is_later_handler;  // The program's, which would have found no function to call.
  bool gives_info;        // Not if the action has been set, or put back, with signal().
};

Caller FindCaller(const Link& link) {
  struct sigaction action {};
  sigaction(link.signal, nullptr, &action);
  bool gives_info = action.sa_flags & SA_SIGINFO;
  for (const Link* front = nullptr; (front = FindLink(action)) != &link;) {
    if (!front) return {true, gives_info};
    action = front->previous;
    gives_info = gives_info && (action.sa_flags & SA_SIGINFO);
  }
  return {false, gives_info};
}

void Run(const Link& link, int signal, siginfo_t* info, void* context) {
  const struct sigaction& previous = link.previous;
  const bool is_one_shot = previous.sa_flags & SA_RESETHAND;
  const bool is_default = previous.sa_handler == SIG_DFL || link.is_spent;
  const bool has_handler = !is_default && previous.sa_handler != SIG_IGN;
  const Caller caller = FindCaller(link);
  const bool may_recover = !has_handler && caller.is_later_handler && ++link.returns < kMostReturns;
  siginfo_t unknown{};
  siginfo_t* const known = caller.gives_info && info ? info : &unknown;
  const auto filter = [&](SignalStage stage) {
    const int error = errno;
    const bool is_dealt_with = link.filter(signal, known, context, stage);
    errno = error;
    return is_dealt_with;
  };
  if (filter(is_default && !may_recover ? SignalStage::kBeforeDefault : SignalStage::kBeforeHandler) || may_recover)
    return;
  if (has_handler) {
    if (is_one_shot && link.is_spent.exchange(true)) return Run(link, signal, info, context);
    previous.sa_flags& SA_SIGINFO ? previous.sa_sigaction(signal, info, context) : previous.sa_handler(signal);
    return void(filter(SignalStage::kAfterHandler));
  }
  // A fault comes again by itself, so that a core dump shows the place. It cannot be ignored.
  const bool is_fault = known->si_code > 0;
  if (is_default || is_fault) SetDefault(signal);
  if (is_default && !is_fault) Send(signal);
}

constexpr auto kHandlers = []<size_t... I>(std::index_sequence<I...>) {
  return std::array<Handler, sizeof...(I)>{
      [](int signal, siginfo_t* info, void* context) { Run(links[I], signal, info, context); }...};
}
(std::make_index_sequence<links.size()>());

const Link* FindLink(const struct sigaction& action) {
  const auto* own = std::find(kHandlers.begin(), kHandlers.end(), action.sa_sigaction);
  return own != kHandlers.end() ? &links[own - kHandlers.begin()] : nullptr;
}

}  // namespace

bool PutInFront(int signal, SignalFilter filter) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) != 0) return false;
  const Link* own = FindLink(action);
  if (own && !(action.sa_flags & SA_SIGINFO)) {
    action.sa_flags |= SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
  if (own && own->filter == filter) return true;
  auto* link = std::find_if(links.begin(), links.end(), [&](const Link& one) {
    return !one.filter || (one.signal == signal && one.filter == filter &&
                           one.previous.sa_handler == action.sa_handler && one.previous.sa_flags == action.sa_flags);
  });
  if (link == links.end()) return false;
  if (!link->filter) {
    link->signal = signal;
    link->filter = filter;
    link->previous = action;
  }
  link->is_spent = false;
  if (action.sa_handler == SIG_DFL) action.sa_flags = SA_ONSTACK;
  action.sa_flags = static_cast<int>((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  action.sa_sigaction = kHandlers[link - links.begin()];
  // Another thread may have installed a handler meanwhile.
  struct sigaction displaced {};
  if (sigaction(signal, &action, &displaced) != 0) return false;
  return displaced.sa_handler == link->previous.sa_handler || (sigaction(signal, &displaced, nullptr), false);
}

bool HasDefaultAction(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

bool HasOneShotHandler(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && (action.sa_flags & SA_RESETHAND);
}

void DieNowOf(int signal) {
  SetDefault(signal);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  for (Send(signal);;) syscall(SYS_exit_group, 128 + signal);
}

}  // namespace clsan
