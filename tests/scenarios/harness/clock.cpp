#include "scenarios/harness/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace {

std::atomic<uint64_t> held_ms = 0;

}  // namespace

// A program's own definition comes before the C library's, for clsan too.
// NOLINTNEXTLINE(readability-identifier-naming): the C library names it
extern "C" [[gnu::visibility("default")]] int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const uint64_t ms = clock == CLOCK_MONOTONIC_COARSE ? held_ms.load() : 0;
  if (ms == 0) return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  *now = {static_cast<time_t>(ms / 1000), static_cast<long>(ms % 1000 * 1'000'000)};
  return 0;
}

void clsan::test::AdvanceClock(uint64_t ms) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  held_ms = static_cast<uint64_t>(now.tv_sec) * 1000 + static_cast<uint64_t>(now.tv_nsec) / 1'000'000 + ms;
}
