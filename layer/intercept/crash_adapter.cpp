// What reporting a crash needs of the library as a whole: a heap that works then, and the raise with which other
// handlers end the process.

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "core/crashes.h"
#include "support/crashing.h"
#include "support/next_function.h"

namespace clsan {
namespace {

constinit NextFunction<int(int)> next_raise("raise");

// A look-up is not safe in a signal handler.
[[gnu::constructor]] void AtLoad() { next_raise.Get(); }

}  // namespace
}  // namespace clsan

// Python's faulthandler, gfortran and Open MPI put the default action back, and call this.
extern "C" [[gnu::visibility("default")]] int raise(int signal) noexcept {  // NOLINT(readability-identifier-naming)
  clsan::crashes::BeforeRaise(signal);
  return clsan::next_raise.Get()(signal);
}

// These are private to the library, like the rest of its C++ runtime. A sanitizer brings its own.
#ifndef CLSAN_SANITIZED
namespace clsan {
namespace {

constexpr size_t kSpareBytes = size_t{1} << 30;

constinit std::atomic<uintptr_t> spare_start = 0;
constinit std::atomic<size_t> spare_used = 0;

// Only the reporting thread gets here before the memory is mapped.
void* AllocateSpare(size_t bytes, size_t alignment) {
  if (spare_start == 0) {
    void* mapped =
        mmap(nullptr, kSpareBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (uintptr_t none = 0; mapped != MAP_FAILED)
      spare_start.compare_exchange_strong(none, reinterpret_cast<uintptr_t>(mapped));
  }
  const size_t offset = spare_used.fetch_add(bytes + alignment);
  if (spare_start == 0 || offset + bytes + alignment > kSpareBytes) return nullptr;
  return reinterpret_cast<void*>((spare_start + offset + alignment - 1) & -alignment);
}

void* Allocate(size_t bytes, size_t alignment) {
  void* block = is_crashing.load(std::memory_order_relaxed) ? AllocateSpare(bytes, alignment) : nullptr;
  if (!block)
    block = alignment <= alignof(std::max_align_t) ? std::malloc(bytes)
                                                   : aligned_alloc(alignment, (bytes + alignment - 1) & -alignment);
  return block ? block : throw std::bad_alloc();
}

void Free(void* block) {
  const uintptr_t spare = spare_start.load(std::memory_order_relaxed);
  if (spare == 0 || (!is_crashing && reinterpret_cast<uintptr_t>(block) - spare >= kSpareBytes)) std::free(block);
}

}  // namespace
}  // namespace clsan

void* operator new(size_t bytes) { return clsan::Allocate(bytes, alignof(std::max_align_t)); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return clsan::Allocate(bytes, static_cast<size_t>(alignment));
}
void operator delete(void* block) noexcept { clsan::Free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { clsan::Free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { clsan::Free(block); }
#endif
