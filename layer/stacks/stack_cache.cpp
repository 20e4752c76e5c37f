#include "stacks/stack_cache.h"

#include <pthread.h>
#include <unwind.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include "support/hash.h"

namespace clsan {
namespace {

constexpr size_t kMostSlots = 47;
constexpr size_t kWays = 4;
constexpr int kIdBits = 20;
constexpr uint64_t kIdMask = (1 << kIdBits) - 1;

// Learning takes as long as twenty unwinds. A prime, so that each stack of a loop gets its turn.
constexpr uint32_t kMissesPerLesson = 31;

// Where return addresses lie, above the frame. Threads may tear one, which gives only a miss.
struct Shape {
  std::atomic<uint64_t> place;
  std::array<std::atomic<uint32_t>, kMostSlots + 1> offsets;  // Ended by 0.
};

struct Set {
  std::array<Shape, kWays> shapes;
  std::atomic<uint32_t> misses;
  std::atomic<uint32_t> lessons;
};

constinit std::array<Set, 256> sets{};
constinit std::array<std::atomic<uint64_t>, 4096> known{};  // A hash, with the id in its low bits.

// How far the thread's stack goes above `base`. Zero on a coroutine's or a signal's stack, whose end is not known.
uintptr_t RoomAbove(uintptr_t base) {
  static constinit thread_local uintptr_t low = 0;
  static constinit thread_local uintptr_t high = 0;
  if (pthread_attr_t attributes; high == 0) {
    void* start = nullptr;
    size_t size = 1;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &start, &size);
      pthread_attr_destroy(&attributes);
    }
    low = reinterpret_cast<uintptr_t>(start);
    high = low + size;
  }
  return base >= low && base < high ? high - base : 0;
}

[[gnu::no_sanitize_address]] uint64_t HashOf(const Shape& shape, uintptr_t base, uint64_t key) {
  const uintptr_t room = RoomAbove(base);
  uint64_t hash = key;
  for (const std::atomic<uint32_t>& slot : shape.offsets) {
    const uint32_t offset = slot.load(std::memory_order_relaxed);
    if (offset == 0) break;
    if (offset + sizeof(uintptr_t) > room) return 0;
    hash = Mix(hash + offset, *reinterpret_cast<const uintptr_t*>(base + offset));
  }
  return hash;
}

struct Lesson {
  uintptr_t base;
  size_t wanted;
  std::array<uint32_t, kMostSlots + 1> offsets{};
  size_t count = 0;
  bool failed = false;
};

_Unwind_Reason_Code NoteFrame(_Unwind_Context* frame, void* data) {
  Lesson& lesson = *static_cast<Lesson*>(data);
  const uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(uintptr_t);
  if (slot <= lesson.base || _Unwind_GetIP(frame) == 0) return _URC_NO_REASON;
  const uintptr_t offset = slot - lesson.base;
  lesson.failed = lesson.count == kMostSlots || offset >= std::min<uintptr_t>(RoomAbove(lesson.base), UINT32_MAX) ||
                  *reinterpret_cast<const uintptr_t*>(slot) != _Unwind_GetIP(frame);
  if (lesson.failed) return _URC_END_OF_STACK;
  lesson.offsets[lesson.count++] = static_cast<uint32_t>(offset);
  return lesson.count == lesson.wanted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

StackCache::StackCache(const void* frame, const char* call, uint64_t key)
    : base_(reinterpret_cast<uintptr_t>(frame)),
      place_(Mix(Mix(0, base_), reinterpret_cast<uintptr_t>(call))),
      key_(Mix(place_, key)) {}

StackId StackCache::Find() const {
  for (const Shape& shape : sets[place_ % sets.size()].shapes) {
    if (shape.place.load(std::memory_order_relaxed) != place_) continue;
    const uint64_t hash = HashOf(shape, base_, key_);
    const uint64_t entry = known[hash % known.size()].load(std::memory_order_acquire);
    if (hash != 0 && (entry & ~kIdMask) == (hash & ~kIdMask)) return static_cast<StackId>(entry & kIdMask);
  }
  return kNoStack;
}

void StackCache::Learn(StackId id, size_t frames) const {
  Set& set = sets[place_ % sets.size()];
  if (id > kIdMask || frames == 0 ||
      set.misses.fetch_add(1, std::memory_order_relaxed) % kMissesPerLesson != kMissesPerLesson - 1)
    return;
  Lesson lesson{base_, frames};
  _Unwind_Backtrace(NoteFrame, &lesson);
  // Where the two unwinders see different depths, as in generated code, the slots may not cover the stack.
  if (lesson.failed || lesson.count != frames) return;

  const auto same = [&](const Shape& shape) {
    return shape.place == place_ && std::equal(lesson.offsets.begin(), lesson.offsets.end(), shape.offsets.begin());
  };
  auto* shape = std::find_if(set.shapes.begin(), set.shapes.end(), same);
  if (shape == set.shapes.end()) {
    shape = &set.shapes[set.lessons++ % kWays];
    std::copy(lesson.offsets.begin(), lesson.offsets.end(), shape->offsets.begin());
    shape->place = place_;
  }
  const uint64_t hash = HashOf(*shape, base_, key_);
  if (same(*shape)) known[hash % known.size()].store((hash & ~kIdMask) | id, std::memory_order_release);
}

}  // namespace clsan
