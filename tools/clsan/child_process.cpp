#include "child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <tuple>

#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

[[noreturn]] void Become(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                         int error_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  std::ignore = write(error_pipe, &error, sizeof error);
  _exit(1);
}

int WaitAndForward(pid_t child, const sigset_t& watched) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&watched, &info);
    // The terminal sends Ctrl-C to the whole group, so the child has that one already.
    const bool from_keyboard = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal > 0 && signal != SIGCHLD && !from_keyboard && info.si_pid != child) kill(child, signal);
  }
  return status;
}

}  // namespace

Ending RunToEnd(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables) {
  sigset_t watched;
  sigset_t inherited_mask;
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT})
    sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
  const auto inherited_handler = std::signal(SIGCHLD, SIG_DFL);  // Ignored, it would lose the child's status.

  std::array<int, 2> error_pipe{};
  const pid_t child = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw StartError(Cat("cannot start a process: ", LastSystemError()), 126);
  if (child == 0) {
    std::signal(SIGCHLD, inherited_handler);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    Become(command, variables, error_pipe[1]);
  }
  close(error_pipe[1]);
  int error = 0;
  std::ignore = read(error_pipe[0], &error, sizeof error);
  close(error_pipe[0]);
  const int status = WaitAndForward(child, watched);
  // A signal that came with the child's end must not cost the report.
  for (const timespec at_once{}; sigtimedwait(&watched, nullptr, &at_once) > 0;) {
  }
  std::signal(SIGCHLD, inherited_handler);
  sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
  if (error == 0) return {child, status};

  const bool only_here =
      error == ENOENT && command[0].find('/') == std::string::npos && access(command[0].c_str(), X_OK) == 0;
  throw StartError(Cat("cannot run ", Quoted(command[0]), ": ", std::generic_category().message(error),
                       only_here ? Cat("; did you mean ./", command[0], "?") : ""),
                   error == ENOENT ? 127 : 126);
}

void DieOf(int signal) {
  const rlimit no_core{};  // Ours would overwrite the child's.
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace clsan
