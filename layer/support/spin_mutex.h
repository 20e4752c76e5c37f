#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <atomic>
#include <cstdint>

namespace clsan {

// For sections of a microsecond. A thread that slept on each of them would cost many times that, so it spins first.
class SpinMutex {
 public:
  // NOLINTBEGIN(readability-identifier-naming): std::lock_guard names these
  void lock() {
    uint32_t expected = kFree;
    if (!state_.compare_exchange_strong(expected, kTaken, std::memory_order_acquire)) Contend();
  }

  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kAwaited) Futex(FUTEX_WAKE_PRIVATE, 1);
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  static constexpr uint32_t kFree = 0;
  static constexpr uint32_t kTaken = 1;
  static constexpr uint32_t kAwaited = 2;

  void Futex(int operation, uint32_t value) { syscall(SYS_futex, &state_, operation, value, nullptr); }

  [[gnu::noinline]] void Contend() {
    // Backing off lets one thread make several calls in a row, with the data in its own cache.
    for (int pauses = 64; pauses <= 512; pauses *= 2) {
      for (int i = 0; i < pauses; ++i) __builtin_ia32_pause();
      uint32_t expected = kFree;
      if (state_.load(std::memory_order_relaxed) == kFree &&
          state_.compare_exchange_strong(expected, kTaken, std::memory_order_acquire))
        return;
    }
    while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) Futex(FUTEX_WAIT_PRIVATE, kAwaited);
  }

  alignas(64) std::atomic<uint32_t> state_ = kFree;
};

}  // namespace clsan
