#include "runtime/standard_error.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include <atomic>
#include "runtime/settings.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan {
namespace {

constinit std::atomic<pid_t> own_process = 0;
constinit std::atomic<uint64_t> inherited = 0;
constinit std::atomic<uint64_t> redirected = 0;
constinit std::atomic<bool> redirections_seen = false;

struct OpenFile {
  uint64_t identity = 0;  // Zero if there is none.
  bool is_regular = false;
};

OpenFile OnDescriptor2() {
  struct stat status {};
  if (fstat(STDERR_FILENO, &status) != 0) return {};
  return {Mix(Mix(1, status.st_dev), status.st_ino) | 1, S_ISREG(status.st_mode)};
}

bool HasStandardError() {
  NoteStandardError();
  const OpenFile file = OnDescriptor2();
  if (file.identity == 0) return false;
  return file.identity == inherited || file.identity == redirected || isatty(STDERR_FILENO) ||
         (!redirections_seen && !file.is_regular);
}

}  // namespace

void NoteStandardError() {
  if (pid_t none = 0; !own_process.compare_exchange_strong(none, getpid())) return;
  pthread_atfork(nullptr, nullptr, [] { own_process = getpid(); });
  // A layer is loaded late. What closes on exec cannot have been inherited.
  if (fcntl(STDERR_FILENO, F_GETFD) == 0) inherited = OnDescriptor2().identity;
}

void NoteRedirection() {
  // A child of vfork shares the parent's memory, but not its descriptors.
  if (own_process == getpid()) redirected = OnDescriptor2().identity;
}

void SetRedirectionsSeen(bool seen) { redirections_seen = seen; }

void Say(std::string_view text) {
  if (HasStandardError()) WriteWithoutSignals(STDERR_FILENO, text);
}

void Warn(std::string_view message) { Say(Cat("==", getpid(), "== NOTE: clsan: ", Printable(message), "\n")); }

}  // namespace clsan
