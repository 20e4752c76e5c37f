#include "stacks/stack_cache.h"

#include <pthread.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <utility>

#include "processor/processor.h"
#include "support/extent.h"
#include "support/hash.h"

namespace clsan {
namespace {

constexpr size_t kMostSlots = 95;
constexpr uint32_t kEnd = UINT32_MAX;
constexpr size_t kWays = 4;
constexpr int kIdBits = 20;
constexpr uint64_t kIdMask = (1 << kIdBits) - 1;

// Learning takes as long as twenty unwinds. A prime, so that each stack of a loop gets its turn.
constexpr uint32_t kMissesPerLesson = 31;

// Where return addresses and saved frame pointers lie, above the frame. Threads may tear one, which gives only a miss.
struct Shape {
  std::atomic<uint64_t> place;
  std::array<std::atomic<uint32_t>, kMostSlots + 1> offsets;  // Ended by kEnd.
};

struct Set {
  std::array<Shape, kWays> shapes;
  std::atomic<uint32_t> misses;
  std::atomic<uint32_t> lessons;
};

constinit std::array<Set, 256> sets{};
constinit std::array<std::atomic<uint64_t>, 4096> known{};  // A hash, with the id in its low bits.

[[gnu::noinline]] Extent FindThreadStack() {
  void* start = nullptr;
  size_t size = 1;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
  }
  return {reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start) + size};
}

// How far the thread's stack goes above `base`. Zero on a coroutine's or a signal's stack, whose end is not known.
uintptr_t RoomAbove(uintptr_t base) {
  static constinit thread_local Extent stack;
  const Extent known_stack = stack;
  if (base - known_stack.begin < known_stack.Size()) return known_stack.end - base;
  if (known_stack.end != 0) return 0;
  stack = FindThreadStack();
  return base - stack.begin < stack.Size() ? stack.end - base : 0;
}

[[gnu::no_sanitize_address]] uintptr_t WordAt(uintptr_t slot) { return *reinterpret_cast<const uintptr_t*>(slot); }

uint64_t HashOf(const Shape& shape, uintptr_t base, uint64_t key) {
  const uintptr_t room = RoomAbove(base);
  if (room < sizeof(uintptr_t)) return 0;
  const uintptr_t limit = std::min<uintptr_t>(room - sizeof(uintptr_t) + 1, kEnd);
  uint64_t hash = key;
  uintptr_t offset = 0;
  // One test ends the list and keeps the read on the stack.
  for (const auto* slot = shape.offsets.data(); (offset = slot->load(std::memory_order_relaxed)) < limit; ++slot)
    hash = std::rotl(hash + WordAt(base + offset), 29) * 0x9E3779B97F4A7C15;
  return offset == kEnd ? hash ^ hash >> 32 : 0;
}

struct Lesson {
  bool Add(uintptr_t slot) {
    if (count == kMostSlots) return false;
    offsets[count++] = static_cast<uint32_t>(slot - base);
    return true;
  }

  uintptr_t base;
  size_t frames_left;
  uintptr_t last_frame_pointer = base;
  uintptr_t stack_pointer = base;  // These two are of the frame just seen.
  uintptr_t frame_pointer = 0;
  std::array<uint32_t, kMostSlots + 1> offsets{};
  size_t count = 0;
};

// A frame with a frame pointer may have another size next time (alloca, a variable-length array), and the slot learnt
// for its return address may then hold a stale copy. So that pointer must be the same too. It is saved somewhere among
// the inner frames, and libgcc does not tell where: every copy of it there is taken.
bool NoteFramePointer(Lesson& lesson, uintptr_t pointer, uintptr_t return_slot) {
  const bool is_frame_pointer = lesson.count != 0 && pointer >= lesson.stack_pointer && pointer < return_slot &&
                                pointer % sizeof pointer == 0 &&
                                WordAt(pointer + sizeof pointer) == WordAt(return_slot);
  if (!is_frame_pointer) return true;
  const size_t before = lesson.count;
  for (uintptr_t slot = std::exchange(lesson.last_frame_pointer, pointer); slot < lesson.stack_pointer;
       slot += sizeof pointer) {
    if (WordAt(slot) == pointer && !lesson.Add(slot)) return false;
  }
  return lesson.count > before;
}

_Unwind_Reason_Code NoteFrame(_Unwind_Context* frame, void* data) {
  Lesson& lesson = *static_cast<Lesson*>(data);
  const uintptr_t stack_pointer = _Unwind_GetCFA(frame);
  if (_Unwind_GetIP(frame) == 0) return _URC_NO_REASON;
  const uintptr_t inner_pointer =
      std::exchange(lesson.frame_pointer, _Unwind_GetGR(frame, processor::kFramePointerRegister));
  if (stack_pointer <= lesson.base + sizeof(uintptr_t)) return _URC_NO_REASON;
  const uintptr_t slot = processor::ReturnSlot(stack_pointer, inner_pointer);
  if (slot < lesson.stack_pointer || slot >= stack_pointer ||
      slot - lesson.base >= std::min<uintptr_t>(RoomAbove(lesson.base), UINT32_MAX) ||
      processor::WithoutSignature(WordAt(slot)) != _Unwind_GetIP(frame) ||
      !NoteFramePointer(lesson, inner_pointer, slot) || !lesson.Add(slot))
    return _URC_END_OF_STACK;
  lesson.stack_pointer = stack_pointer;
  return --lesson.frames_left == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

StackId StackCache::Find() const {
  for (const Shape& shape : sets[place_ % sets.size()].shapes) {
    if (shape.place.load(std::memory_order_acquire) != place_) continue;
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
  lesson.offsets.fill(kEnd);
  _Unwind_Backtrace(NoteFrame, &lesson);
  // Where the two unwinders see different depths, as in generated code, the slots may not cover the stack.
  if (lesson.frames_left != 0) return;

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
