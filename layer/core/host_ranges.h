#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "support/interval_map.h"
#include "support/ref.h"

// Host memory whose freeing a check wants to hear of. The interposed free, realloc and munmap run on any thread and
// under any lock, so this has a mutex of its own, under which nothing is allocated, freed or called.
namespace clsan {

class HostRange : public RefCounted {
 public:
  // It is kept alive until Unwatch, which may be called at any time.
  void Watch();
  void Unwatch();

  Extent range;

 private:
  IntervalMap<HostRange>::Entry entry_;
  Ref<HostRange> self_;
};

// The free tests this first, and in place: a sanitizer's runtime calls it before instrumented code can run.
inline constinit std::atomic<size_t> watched_host_ranges = 0;

// Takes no lock, and rules out nearly all blocks.
bool MayHoldAStart(Extent block);

// The first seldom takes a lock. Both find none on a thread that holds a mutex of clsan's.
std::vector<Ref<HostRange>> HostRangesStartingIn(Extent block);
std::vector<Ref<HostRange>> HostRangesOverlapping(Extent pages);

void UnwatchHostRangesStartingIn(Extent block);

// In a forked child.
void ForgetHostRanges();

// The program frees a heap block in which these ranges start, or unmaps pages in which they lie.
struct HostFree {
  std::vector<Ref<HostRange>> ranges;
  Extent pages;                   // Empty for a heap block.
  std::function<void()> release;  // The real thing.
};

// Which of the program's frees come to clsan's.
enum class FreesSeen { kNone, kNotDelete, kAll };
inline constinit std::atomic<FreesSeen> frees_seen = FreesSeen::kNone;

}  // namespace clsan
