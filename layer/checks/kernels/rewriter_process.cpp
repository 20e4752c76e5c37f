#include "checks/kernels/rewriter_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "options/settings.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

namespace fs = std::filesystem;

struct Paths {
  Paths() {
    const Settings& settings = CurrentSettings();
    std::error_code ignored;
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(FindRewriter), &library);
    rewriter = settings.rewriter.empty()
                   ? fs::canonical(library.dli_fname, ignored).parent_path().parent_path() / "libexec/clsan-rewriter"
                   : fs::absolute(settings.rewriter, ignored);
    const char* caches = secure_getenv("XDG_CACHE_HOME");
    const char* home = secure_getenv("HOME");
    cache = !settings.kernel_cache.empty() ? fs::absolute(settings.kernel_cache, ignored).string()
            : caches && *caches            ? Cat(caches, "/clsan")
            : home && *home                ? Cat(home, "/.cache/clsan")
                                           : "";
  }

  std::string Missing() const {
    return access(rewriter.c_str(), X_OK) == 0
               ? ""
               : Cat("the rewriter ", Quoted(rewriter),
                     " is missing; it is built only where Clang's libraries are installed");
  }

  std::string rewriter;
  std::string cache;
};

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Close(); }
  operator int() const { return number_; }
  void Close() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

// Returns an error number.
int Spawn(const std::string& path, int input, int output, pid_t& child) {
  std::vector<char*> environment;
  for (char** entry = environ; entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  char* const arguments[] = {const_cast<char*>(path.c_str()), nullptr};
  const int error = posix_spawn(&child, path.c_str(), &actions, nullptr, arguments, environment.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Empty if the end does not come in time.
std::optional<std::string> ReadToEnd(int descriptor, uint64_t deadline_ms) {
  std::string bytes;
  std::vector<char> piece(1 << 16);
  for (uint64_t now = CoarseMs(); now < deadline_ms; now = CoarseMs()) {
    pollfd readable{descriptor, POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(deadline_ms - now)) <= 0) continue;
    const ssize_t length = read(descriptor, piece.data(), piece.size());
    if (length <= 0) return bytes;
    bytes.append(piece.data(), static_cast<size_t>(length));
  }
  return std::nullopt;
}

}  // namespace

void FindRewriter() { Immortal<Paths>(); }

std::string MissingRewriter() { return Immortal<Paths>().Missing(); }

const std::string& CacheFolder() { return Immortal<Paths>().cache; }

std::string DescribeRewriter() {
  const std::string& path = Immortal<Paths>().rewriter;
  return Cat(path, ModifiedMs(path).value_or(0));
}

Rewritten RunRewriter(const RewriteRequest& request) {
  const Paths& paths = Immortal<Paths>();
  if (std::string missing = paths.Missing(); !missing.empty()) return {std::move(missing)};
  // A file, because writing to the pipe of a rewriter that has died would raise SIGPIPE.
  const Descriptor input(memfd_create("clsan", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!WriteWithoutSignals(input, Encode(request)) || lseek(input, 0, SEEK_SET) != 0 ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return {Cat("the rewriter cannot be started: ", LastSystemError())};
  const Descriptor reading_end(ends[0]);
  Descriptor writing_end(ends[1]);
  pid_t child = 0;
  if (errno = Spawn(paths.rewriter, input, writing_end, child); errno != 0)
    return {Cat("the rewriter cannot be started: ", LastSystemError())};
  writing_end.Close();

  const uint64_t seconds = CurrentSettings().rewriter_timeout;
  const std::optional<std::string> answer = ReadToEnd(reading_end, CoarseMs() + 1000 * seconds);
  if (!answer) kill(child, SIGKILL);
  int status = 0;  // Stays so if the program reaps the child itself.
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (!answer) return {Cat("the rewriter took longer than rewriter_timeout=", seconds)};
  try {
    return DecodeRewritten(*answer);
  } catch (const InputError&) {
    return {WIFSIGNALED(status) ? Cat("the rewriter died of signal ", WTERMSIG(status))
                                : Cat("the rewriter gave no answer, and status ", WEXITSTATUS(status))};
  }
}

}  // namespace clsan::kernels
