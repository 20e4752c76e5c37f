// The free, realloc and munmap that a preloaded libclsan.so puts in front of the real ones. They are on the path of
// every such call in the process.

#include "intercept/heap_adapter.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "host/lent_ranges.h"
#include "host/loans.h"
#include "intercept/loader.h"
#include "runtime/unchecked.h"
#include "support/mutexes.h"
#include "support/next_function.h"

namespace clsan {
namespace {

using Free = void (*)(void*);
using UsableSize = size_t (*)(void*);

constinit std::atomic<Free> next_free = nullptr;
constinit std::atomic<bool> looking_up = false;
constinit UsableSize usable_size = nullptr;

constinit NextFunction<void*(void*, size_t)> next_realloc("realloc");
constinit NextFunction<int(void*, size_t)> next_munmap("munmap");

void RealFree(void* block) {
  if (!next_free.load(std::memory_order_relaxed)) FindHeapFunctions();
  // The look-up may itself free an old error message, which is then lost.
  if (const Free next = next_free.load(std::memory_order_relaxed)) next(block);
}

[[gnu::constructor]] void AtLoad() { FindHeapFunctions(); }

[[gnu::always_inline]] inline bool AnyLoans() { return host::lent_ranges.load(std::memory_order_relaxed) != 0; }

// Runs a check that returns whether it has dealt with the call.
bool DealsWith(auto check) {
  if (HoldsAnyMutex()) return false;
  const int error = errno;
  try {
    const bool dealt_with = check();
    errno = error;
    return dealt_with;
  } catch (const std::exception&) {
    GiveUp();
    return true;  // It may have been freed already.
  }
}

std::vector<Ref<Loan>> LoansIn(void* block) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  return host::LoansStartingIn({start, start + std::max<size_t>(usable_size ? usable_size(block) : 0, 1)});
}

bool PutOff(const char* function, void* block, const std::vector<Ref<Loan>>& loans) {
  if (loans.empty()) return false;
  Call call(function);
  return host::PutOffFree(call, block, loans, RealFree);
}

[[gnu::noinline]] bool PutOffFree(void* block) {
  return DealsWith([&] { return PutOff("free", block, LoansIn(block)); });
}

// A block on loan stays as it is if it has the room. Else it is copied, and the old one freed as free would.
[[gnu::noinline]] bool Reallocate(void* block, size_t size, void*& result) {
  return usable_size && DealsWith([&] {
           const std::vector<Ref<Loan>> loans = LoansIn(block);
           if (loans.empty()) return false;
           const size_t room = usable_size(block);
           result = size == 0 ? nullptr : size <= room ? block : next_realloc.Get()(nullptr, size);
           if (result == block) return true;
           if (!result && size != 0) return false;
           if (result) std::memcpy(result, block, room);
           if (!PutOff("realloc", block, loans)) RealFree(block);
           return true;
         });
}

[[gnu::noinline]] bool PutOffUnmap(void* address, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  const auto page = static_cast<size_t>(getpagesize());
  const Extent pages{start, start + (size + page - 1) / page * page};
  return start % page == 0 && !pages.Empty() && DealsWith([&] {
           const std::vector<Ref<Loan>> loans = host::LoansOverlapping(pages);
           if (loans.empty()) return false;
           Call call("munmap");
           return host::PutOffUnmap(call, pages, loans, next_munmap.Get());
         });
}

}  // namespace

void FindHeapFunctions() {
  if (looking_up.load(std::memory_order_relaxed) || looking_up.exchange(true)) return;
  next_free = reinterpret_cast<Free>(RealDlsym(RTLD_NEXT, "free"));
  next_realloc.Get();
  next_munmap.Get();
}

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

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming): the C library names these
extern "C" {

void free(void* block) noexcept {
  if (block && clsan::AnyLoans() && clsan::PutOffFree(block)) return;
  clsan::RealFree(block);
}

void* realloc(void* block, size_t size) noexcept {
  if (void* result = nullptr; block && clsan::AnyLoans() && clsan::Reallocate(block, size, result)) return result;
  return clsan::next_realloc.Get()(block, size);
}

int munmap(void* address, size_t size) noexcept {
  if (clsan::AnyLoans() && clsan::PutOffUnmap(address, size)) return 0;
  return clsan::next_munmap.Get()(address, size);
}
}
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
