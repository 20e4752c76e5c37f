#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>

#include "processor/processor.h"

namespace clsan {

// For sections of a microsecond. Waking a waiter would cost many times that, so nobody is woken: a waiter spins, and
// then naps between looks. Unlocking is a plain store.
class SpinMutex {
 public:
  // NOLINTBEGIN(readability-identifier-naming): std::lock_guard names these
  void lock() {
    if (!TryLock()) Contend();
  }
  void unlock() { holder_.store(nullptr, std::memory_order_release); }
  // NOLINTEND(readability-identifier-naming)

  // The thread pointer, because each use of a thread-local variable costs a call in a shared library.
  bool HeldByThisThread() const { return holder_.load(std::memory_order_relaxed) == __builtin_thread_pointer(); }

  // In one total order with each lock(): of two threads that lock one mutex each and then ask the other's, one sees it.
  bool Held() const { return holder_.load() != nullptr; }

 private:
  bool TryLock() {
    void* nobody = nullptr;
    return holder_.compare_exchange_strong(nobody, __builtin_thread_pointer());
  }

  [[gnu::noinline]] void Contend() {
    for (long nap_ns = 1000;; nap_ns = std::min(2 * nap_ns, 50'000L)) {
      // Backing off lets one thread make many calls in a row, with the data in its own cache.
      for (int pauses = 64; pauses <= 256; pauses *= 2) {
        for (int i = 0; i < pauses; ++i) processor::RelaxWhileSpinning();
        if (!holder_.load(std::memory_order_relaxed) && TryLock()) return;
      }
      const timespec nap{0, nap_ns};
      syscall(SYS_nanosleep, &nap, nullptr);  // The C library's function is a cancellation point.
    }
  }

  alignas(64) std::atomic<void*> holder_ = nullptr;
};

}  // namespace clsan
