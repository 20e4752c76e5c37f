#include "recorder/standard_error.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "options/settings.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan {
namespace {

constinit std::atomic<pid_t> own_process = 0;
constinit std::atomic<uint64_t> inherited = 0;
constinit std::atomic<uint64_t> redirected = 0;
constinit std::atomic<bool> redirections_seen = false;
// A layer may be loaded while a test runner has put standard error aside, on one of these.
constinit std::array<uint64_t, 16> open_at_load{};

struct OpenFile {
  uint64_t identity = 0;  // Zero if there is none.
  bool is_regular = false;
};

OpenFile OnDescriptor(int descriptor = STDERR_FILENO) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) return {};
  return {Mix(Mix(1, status.st_dev), status.st_ino) | 1, S_ISREG(status.st_mode)};
}

bool HasStandardError() {
  NoteStandardError();
  const OpenFile file = OnDescriptor();
  if (file.identity == 0) return false;
  return file.identity == inherited || file.identity == redirected || isatty(STDERR_FILENO) ||
         (!redirections_seen &&
          (!file.is_regular || std::count(open_at_load.begin(), open_at_load.end(), file.identity) > 0));
}

}  // namespace

void NoteStandardError() {
  if (pid_t none = 0; !own_process.compare_exchange_strong(none, getpid())) return;
  pthread_atfork(nullptr, nullptr, [] { own_process = getpid(); });
  // A layer is loaded late. What closes on exec cannot have been inherited.
  if (fcntl(STDERR_FILENO, F_GETFD) == 0) inherited = OnDescriptor().identity;
  for (size_t i = 0; i < open_at_load.size(); ++i)
    open_at_load[i] = OnDescriptor(STDERR_FILENO + 1 + static_cast<int>(i)).identity;
}

void NoteRedirection() {
  // A child of vfork shares the parent's memory, but not its descriptors.
  if (own_process == getpid()) redirected = OnDescriptor().identity;
}

void SetRedirectionsSeen(bool seen) { redirections_seen = seen; }

void Say(std::string_view text) {
  if (HasStandardError()) WriteWithoutSignals(STDERR_FILENO, text);
}

void Warn(std::string_view message) { Say(Cat("==", getpid(), "== NOTE: clsan: ", Printable(message), "\n")); }

}  // namespace clsan
