// The ways in which a program points its standard error somewhere on purpose. A preloaded libclsan.so passes each on.

#include "intercept/redirection_adapter.h"

#include <unistd.h>

#include <cstdio>

#include "intercept/loader.h"
#include "recorder/standard_error.h"
#include "support/next_function.h"

namespace clsan {
namespace {

using Reopen = FILE*(const char*, const char*, FILE*);

constinit NextFunction<int(int, int)> next_dup2("dup2");
constinit NextFunction<int(int, int, int)> next_dup3("dup3");
constinit NextFunction<Reopen> next_freopen("freopen");
constinit NextFunction<Reopen> next_freopen64("freopen64");

// A look-up is not safe where dup2 is: in a signal handler, or after a fork. And it would clear dlerror.
[[gnu::constructor]] void AtLoad() {
  NoteStandardError();
  next_dup2.Get();
  next_dup3.Get();
  next_freopen.Get();
  next_freopen64.Get();
}

int Duplicated(int descriptor) {
  if (descriptor == STDERR_FILENO) NoteRedirection();
  return descriptor;
}

FILE* Reopened(FILE* stream) {
  if (stream && stream == stderr) NoteRedirection();
  return stream;
}

}  // namespace

bool SeesRedirections() { return InSameLibrary(RealDlsym(RTLD_DEFAULT, "dup2"), &next_dup2); }

}  // namespace clsan

// NOLINTBEGIN(readability-identifier-naming): the C library names these
#pragma GCC visibility push(default)
extern "C" {

int dup2(int from, int to) noexcept { return clsan::Duplicated(clsan::next_dup2.Get()(from, to)); }
int dup3(int from, int to, int flags) noexcept { return clsan::Duplicated(clsan::next_dup3.Get()(from, to, flags)); }
FILE* freopen(const char* path, const char* mode, FILE* stream) {
  return clsan::Reopened(clsan::next_freopen.Get()(path, mode, stream));
}
FILE* freopen64(const char* path, const char* mode, FILE* stream) {
  return clsan::Reopened(clsan::next_freopen64.Get()(path, mode, stream));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
