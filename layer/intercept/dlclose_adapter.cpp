// The dlclose that a preloaded libclsan.so puts in front of the real one.

#include <dlfcn.h>

#include "stacks/stacks.h"
#include "support/next_function.h"

namespace clsan {
namespace {

constinit NextFunction<int(void*)> next_dlclose("dlclose");

// A look-up would clear dlerror.
[[gnu::constructor]] void AtLoad() { next_dlclose.Get(); }

}  // namespace
}  // namespace clsan

// NOLINTNEXTLINE(readability-identifier-naming): the C library names it
extern "C" [[gnu::visibility("default")]] int dlclose(void* library) noexcept {
  const int result = clsan::next_dlclose.Get()(library);
  clsan::NoteLibraryClosed();
  return result;
}
