#include "support/slab.h"

#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "support/mutexes.h"

namespace clsan {
namespace {

constexpr size_t kGrain = FromSlab::kAlignment;
constexpr size_t kChunkBytes = 256 << 10;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr size_t kLargest = 0;  // So that the sanitizer sees each record's life.
#else
constexpr size_t kLargest = 384;
#endif

// At the start of an aligned block, so that a record goes back to the slab that it came from, whoever frees it.
struct Chunk {
  size_t slab;
  Chunk* earlier;  // A program's LeakSanitizer must find a path to each.
};

struct FreeRecord {
  FreeRecord* next;
};

struct alignas(64) Slab {
  Chunk* chunk = nullptr;
  size_t room = 0;
  std::array<FreeRecord*, kLargest / kGrain + 1> free_by_grains{};
};

constinit std::array<Slab, kSlabs> slabs{};

size_t Grains(size_t bytes) { return (bytes + kGrain - 1) / kGrain; }

}  // namespace

void* FromSlab::operator new(size_t bytes) {
  if (bytes > kLargest) return ::operator new(bytes);
  const size_t index = ThreadNumber() % uint32_t{kSlabs};
  Slab& slab = slabs[index];
  const std::lock_guard lock(Mutex(MutexRank::kSlab, index));
  if (FreeRecord*& first = slab.free_by_grains[Grains(bytes)]) return std::exchange(first, first->next);
  bytes = Grains(bytes) * kGrain;
  if (slab.room < bytes) {
    slab.chunk = new (::operator new (kChunkBytes, std::align_val_t{kChunkBytes})) Chunk{index, slab.chunk};
    slab.room = kChunkBytes - sizeof(Chunk);
  }
  return reinterpret_cast<char*>(slab.chunk) + kChunkBytes - std::exchange(slab.room, slab.room - bytes);
}

void FromSlab::operator delete(void* record, size_t bytes) {
  if (bytes > kLargest) return ::operator delete(record);
  const size_t index = reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(record) & -kChunkBytes)->slab;
  const std::lock_guard lock(Mutex(MutexRank::kSlab, index));
  FreeRecord*& first = slabs[index].free_by_grains[Grains(bytes)];
  first = new (record) FreeRecord{first};
}

}  // namespace clsan
