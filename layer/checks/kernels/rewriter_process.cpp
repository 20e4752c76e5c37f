#include "checks/kernels/rewriter_process.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "options/settings.h"
#include "support/files.h"
#include "support/hidden_child.h"
#include "support/immortal.h"
#include "support/installation.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

namespace fs = std::filesystem;

struct Paths {
  Paths() {
    const Settings& settings = CurrentSettings();
    std::error_code ignored;
    rewriter = settings.rewriter.empty() ? InstallPrefix() / "libexec/clsan-rewriter"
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
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }

 private:
  int number_;
};

std::string ReadAll(int file) {
  std::string bytes(static_cast<size_t>(std::max<off_t>(lseek(file, 0, SEEK_END), 0)), '\0');
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), 0), 0)));
  return bytes;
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
  const Descriptor input(memfd_create("clsan", MFD_CLOEXEC));
  const Descriptor output(memfd_create("clsan", MFD_CLOEXEC));
  if (output < 0 || !WriteWithoutSignals(input, Encode(request)) || lseek(input, 0, SEEK_SET) != 0)
    return {Cat("the rewriter cannot be started: ", LastSystemError())};
  const uint64_t seconds = CurrentSettings().rewriter_timeout;
  const auto [error, timed_out, status] = RunHiddenChild(paths.rewriter, input, output, seconds);
  if (errno = error; error != 0) return {Cat("the rewriter cannot be started: ", LastSystemError())};
  if (timed_out) return {Cat("the rewriter took longer than rewriter_timeout=", seconds)};
  try {
    return DecodeRewritten(ReadAll(output));
  } catch (const InputError&) {
    return {WIFSIGNALED(status) ? Cat("the rewriter died of signal ", WTERMSIG(status))
                                : Cat("the rewriter gave no answer, and status ", WEXITSTATUS(status))};
  }
}

}  // namespace clsan::kernels
