// The free, realloc and munmap that a preloaded libclsan.so puts in front of the real ones. They are on the path of
// every such call in the process.

#include "intercept/heap_adapter.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "core/check.h"
#include "intercept/loader.h"
#include "recorder/unchecked.h"
#include "support/next_function.h"

namespace clsan {
namespace {

using Free = void (*)(void*) noexcept;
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

[[gnu::always_inline]] inline bool AnyWatched() { return watched_host_ranges.load(std::memory_order_relaxed) != 0; }

// Runs a check that returns whether it has dealt with the call.
bool DealsWith(auto check) {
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

Extent ExtentOf(void* block) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  return {start, start + std::max<size_t>(usable_size ? usable_size(block) : 0, 1)};
}

std::vector<Ref<HostRange>> RangesIn(void* block) { return HostRangesStartingIn(ExtentOf(block)); }

bool PutOff(const char* function, const HostFree& free) {
  Call call(function);
  return std::any_of(Checks().begin(), Checks().end(), [&](Check* check) { return check->PutsOff(call, free); });
}

bool PutOff(const char* function, void* block, const std::vector<Ref<HostRange>>& ranges) {
  return !ranges.empty() && PutOff(function, {ranges, {}, [block] { RealFree(block); }});
}

[[gnu::noinline]] bool PutOffFree(void* block) {
  return DealsWith([&] { return PutOff("free", block, RangesIn(block)); });
}

[[gnu::noinline]] void FreeWithCare(void* block) noexcept {
  if (!block || !AnyWatched() || !MayHoldAStart(ExtentOf(block)) || !PutOffFree(block)) RealFree(block);
}

// A block on loan stays as it is if it has the room. Else it is copied, and the old one freed as free would.
[[gnu::noinline]] bool Reallocate(void* block, size_t size, void*& result) {
  return usable_size && DealsWith([&] {
           const std::vector<Ref<HostRange>> ranges = RangesIn(block);
           if (ranges.empty()) return false;
           const size_t room = usable_size(block);
           result = size == 0 ? nullptr : size <= room ? block : next_realloc.Get()(nullptr, size);
           if (result == block) return true;
           if (!result && size != 0) return false;
           if (result) std::memcpy(result, block, room);
           if (!PutOff("realloc", block, ranges)) RealFree(block);
           return true;
         });
}

[[gnu::noinline]] bool PutOffUnmap(void* address, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  const auto page = static_cast<size_t>(getpagesize());
  const Extent pages{start, start + (size + page - 1) / page * page};
  return start % page == 0 && !pages.Empty() && DealsWith([&] {
           const std::vector<Ref<HostRange>> ranges = HostRangesOverlapping(pages);
           return !ranges.empty() && PutOff("munmap", {ranges, pages, [=] { next_munmap.Get()(address, size); }});
         });
}

}  // namespace

void FindHeapFunctions() {
  if (looking_up.load(std::memory_order_relaxed) || looking_up.exchange(true)) return;
  next_free = reinterpret_cast<Free>(RealDlsym(RTLD_NEXT, "free"));
  next_realloc.Get();
  next_munmap.Get();
}

FreesSeen FindFreesSeen() {
  if (!InSameLibrary(RealDlsym(RTLD_DEFAULT, "free"), &next_free)) return FreesSeen::kNone;
  // Only the allocator's own knows its blocks.
  void* size = RealDlsym(RTLD_NEXT, "malloc_usable_size");
  void* allocator = RealDlsym(RTLD_NEXT, "free");
  if (InSameLibrary(size, allocator)) usable_size = reinterpret_cast<UsableSize>(size);
  const bool has_own_delete = InSameLibrary(RealDlsym(RTLD_DEFAULT, "_ZdlPv"), allocator);
  dlerror();  // A C program has no operator delete, and must not find our error.
  return has_own_delete ? FreesSeen::kNotDelete : FreesSeen::kAll;
}

}  // namespace clsan

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming): the C library names these
extern "C" {

void free(void* block) noexcept {
  const clsan::Free next = clsan::next_free.load(std::memory_order_relaxed);
  next && !clsan::AnyWatched() ? next(block) : clsan::FreeWithCare(block);
}

void* realloc(void* block, size_t size) noexcept {
  if (void* result = nullptr; block && clsan::AnyWatched() && clsan::Reallocate(block, size, result)) return result;
  return clsan::next_realloc.Get()(block, size);
}

int munmap(void* address, size_t size) noexcept {
  if (clsan::AnyWatched() && clsan::PutOffUnmap(address, size)) return 0;
  return clsan::next_munmap.Get()(address, size);
}
}
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
