#include "recorder/unchecked.h"

#include <array>
#include <atomic>

namespace clsan {
namespace {

constinit std::array<std::atomic<uint64_t>, static_cast<size_t>(Skip::kCount)> counts{};

constinit std::atomic<bool> may_go_blind = false;

std::atomic<uint64_t>& Count(Skip skip) { return counts[static_cast<size_t>(skip)]; }

}  // namespace

void NoteSkip(Skip skip, uint64_t count) { Count(skip).fetch_add(count, std::memory_order_relaxed); }

void RetractSkip(Skip skip) { --Count(skip); }

std::vector<Unchecked> Skips() {
  std::vector<Unchecked> skips = {
#define X(enumerator, what, reason, remedy) {what, reason, Count(Skip::enumerator), remedy},
      CLSAN_SKIPS(X)
#undef X
  };
  std::erase_if(skips, [](const Unchecked& skip) { return skip.count == 0; });
  return skips;
}

void ForgetSkips() {
  for (std::atomic<uint64_t>& count : counts) count = 0;
  gave_up = false;
}

void ExpectBlindness() { may_go_blind = true; }
bool MayGoBlind() { return may_go_blind || Blind(); }

void GiveUp() {
  Count(Skip::kGaveUp) = 1;
  gave_up = true;
}

}  // namespace clsan
