// The free that a preloaded libclsan.so puts in front of the allocator's. It is on the path of every free in the
// process.

#include "intercept/heap_adapter.h"

#include <atomic>
#include <cerrno>

#include "host/lent_ranges.h"
#include "host/loans.h"
#include "intercept/loader.h"
#include "runtime/unchecked.h"

namespace clsan {
namespace {

using Free = void (*)(void*);
using UsableSize = size_t (*)(void*);

constinit std::atomic<Free> next_free = nullptr;
constinit std::atomic<bool> looking_up = false;
constinit UsableSize usable_size = nullptr;

void RealFree(void* block) {
  Free next = next_free.load(std::memory_order_relaxed);
  // The look-up may itself free an old error message, which is then lost.
  if (!next && !looking_up.exchange(true)) next_free = next = reinterpret_cast<Free>(RealDlsym(RTLD_NEXT, "free"));
  if (next) next(block);
}

[[gnu::noinline]] bool PutOff(void* block) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  const int error = errno;
  try {
    const std::vector<Ref<Loan>> loans =
        host::LoansStartingIn({start, start + std::max<size_t>(usable_size ? usable_size(block) : 0, 1)});
    if (loans.empty() || Lock::HeldByThisThread()) return false;
    Call call("free");
    const bool put_off = host::PutOffFree(call, block, loans, RealFree);
    errno = error;
    return put_off;
  } catch (const std::exception&) {
    GiveUp();
    return true;  // It may have been freed already.
  }
}

}  // namespace

host::FreesSeen FindFreesSeen() {
  if (!InSameLibrary(RealDlsym(RTLD_DEFAULT, "free"), &next_free)) return host::FreesSeen::kNone;
  // Only the allocator's own knows its blocks.
  void* size = RealDlsym(RTLD_NEXT, "malloc_usable_size");
  void* allocator = RealDlsym(RTLD_NEXT, "free");
  if (InSameLibrary(size, allocator)) usable_size = reinterpret_cast<UsableSize>(size);
  const bool has_own_delete = InSameLibrary(RealDlsym(RTLD_DEFAULT, "_ZdlPv"), allocator);
  dlerror();  // A C program has no operator delete, and must not find our error.
  return has_own_delete ? host::FreesSeen::kNotDelete : host::FreesSeen::kAll;
}

}  // namespace clsan

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void free(void* block) noexcept {
  if (block && clsan::host::lent_ranges.load(std::memory_order_relaxed) != 0 && clsan::PutOff(block)) return;
  clsan::RealFree(block);
}
