#include "support/subprocess.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "support/test_files.h"

namespace clsan::test {
namespace {

constexpr int kCannotStart = 125;

int Create(const std::string& path) { return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600); }

// Closes `out` and `err`.
pid_t Start(Command command, const Environment& environment, int out, int err, int in = -1) {
  const pid_t child = fork();
  if (child != 0) {
    close(out);
    close(err);
    if (child < 0) throw std::runtime_error("cannot fork");
    return child;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A scenario that hangs must not outlive its test.
  const rlimit no_core_dump{};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  dup2(in >= 0 ? in : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  for (const char* name : {"CLSAN_OPTIONS", "CLSAN_RUN_FOLDER", "LD_PRELOAD", "OPENCL_LAYERS", "NO_COLOR",
                           "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) {
    unsetenv(name);
  }
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  // A sanitized libclsan.so needs its runtime to come before the C library, also in programs that were not built so.
  const char* runtime = std::getenv("CLSAN_TEST_RUNTIME");
  if (const char* preloaded = std::getenv("LD_PRELOAD"); runtime && (preloaded || command[0].ends_with("/clsan")))
    setenv("LD_PRELOAD", ((preloaded ? preloaded : LibraryPath()) + ':' + runtime).c_str(), 1);
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  std::perror(arguments[0]);
  _exit(kCannotStart);
}

Outcome WaitFor(pid_t child) {
  int status = 0;
  if (waitpid(child, &status, 0) != child) throw std::runtime_error("cannot wait for the command");
  Outcome outcome;
  if (WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) outcome.signal = WTERMSIG(status);
  return outcome;
}

}  // namespace

Outcome Execute(const Command& command, const Environment& environment) {
  const TemporaryFolder folder;
  Outcome outcome = WaitFor(Start(command, environment, Create(folder / "out"), Create(folder / "err")));
  outcome.out = ReadFile(folder / "out");
  outcome.err = ReadFile(folder / "err");
  return outcome;
}

Background::Background(const Command& command, const Environment& environment) {
  int in[2];
  int out[2];
  if (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  id_ = Start(command, environment, out[1], Create("/dev/null"), in[0]);
  close(in[0]);
  input_ = in[1];
  output_ = fdopen(out[0], "r");
}

Background::~Background() {
  close(input_);
  std::fclose(output_);
  waitpid(id_, nullptr, 0);
}

std::string Background::Ask(const std::string& line) {
  if (dprintf(input_, "%s\n", line.c_str()) < 0) throw std::runtime_error("cannot write to the command");
  const std::string answer = ReadUntil("\n");
  return answer.substr(0, answer.find('\n'));
}

std::string Background::ReadUntil(const std::string& text) {
  std::string all;
  for (char line[4096]; all.find(text) == std::string::npos && std::fgets(line, sizeof line, output_);) all += line;
  return all;
}

Outcome ExecuteOnTerminal(const Command& command, const Environment& environment) {
  const TemporaryFolder folder;
  int screen = -1;
  int terminal = -1;
  if (openpty(&screen, &terminal, nullptr, nullptr, nullptr) != 0) throw std::runtime_error("cannot open a terminal");
  const pid_t child = Start(command, environment, Create(folder / "out"), terminal);
  std::string shown;
  char block[4096];
  for (ssize_t size = 0; (size = read(screen, block, sizeof block)) > 0;) shown.append(block, size);
  close(screen);
  Outcome outcome = WaitFor(child);
  outcome.out = ReadFile(folder / "out");
  outcome.err = shown;
  return outcome;
}

}  // namespace clsan::test
