#include "support/hidden_child.h"

#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <string_view>
#include <vector>

// The name that ThreadSanitizer leaves alone. It takes any other clone for a fork.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace clsan {
namespace {

constexpr size_t kStackBytes = 256 << 10;
// The same on every processor. Linux before 5.9 lacks it: what the program closes then stays open until the child ends.
constexpr long kCloseRange = 436;

struct Job {
  std::vector<char*> arguments;
  std::vector<char*> environment{};
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  timespec limit{};
  ChildEnding* ending = nullptr;
};

// A child with no exit signal is hidden from wait, but exec would give it one. So this stays in between. It shares the
// memory of a thread that is suspended meanwhile, and has all signals blocked.
int Supervise(void* data) {
  Job& job = *static_cast<Job*>(data);
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, nullptr);  // Ignored, it would lose the status.
  pid_t child = 0;
  job.ending->error = posix_spawn(&child, job.arguments[0], &job.actions, &job.attributes, job.arguments.data(),
                                  job.environment.data());
  if (job.ending->error != 0) return 0;
  // Its copies would keep open what the program closes meanwhile. Valgrind ends a process that shares them instead.
  syscall(kCloseRange, 0, UINT_MAX, 0);
  // The C library's functions for these are cancellation points.
  const uint64_t child_signal = uint64_t{1} << (SIGCHLD - 1);
  while (syscall(SYS_wait4, child, &job.ending->status, WNOHANG, nullptr) == 0) {
    if (syscall(SYS_rt_sigtimedwait, &child_signal, nullptr, &job.limit, sizeof child_signal) >= 0 || errno != EAGAIN)
      continue;
    job.ending->timed_out = true;
    kill(child, SIGKILL);
  }
  return 0;
}

}  // namespace

ChildEnding RunHiddenChild(const std::string& path, int input, int output, uint64_t most_seconds) {
  Job job{.arguments = {const_cast<char*>(path.c_str()), nullptr}, .limit = {static_cast<time_t>(most_seconds), 0}};
  for (char** entry = environ; entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) job.environment.push_back(*entry);
  }
  job.environment.push_back(nullptr);
  // The ending, and the stack above it. Valgrind makes the supervisor with a plain fork.
  void* shared = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return {.error = errno};
  job.ending = new (shared) ChildEnding();

  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  posix_spawnattr_init(&job.attributes);
  posix_spawnattr_setsigmask(&job.attributes, &mask);
  posix_spawnattr_setflags(&job.attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_init(&job.actions);
  posix_spawn_file_actions_adddup2(&job.actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&job.actions, output, STDOUT_FILENO);
  const pid_t supervisor = __clone(Supervise, static_cast<char*>(shared) + kStackBytes, CLONE_VM | CLONE_VFORK, &job);
  supervisor < 0 ? void(job.ending->error = errno) : void(syscall(SYS_wait4, supervisor, nullptr, __WALL, nullptr));
  posix_spawn_file_actions_destroy(&job.actions);
  posix_spawnattr_destroy(&job.attributes);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  const ChildEnding ending = *job.ending;
  munmap(shared, kStackBytes);
  return ending;
}

}  // namespace clsan
