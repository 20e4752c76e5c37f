#pragma once

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <functional>

#include "support/hash.h"
#include "support/mutexes.h"
#include "support/ref.h"

// No lock is held across a driver call: drivers run the program's callbacks inside their calls and on their own
// threads, and those callbacks call OpenCL. A function that needs one takes it as proof.
namespace clsan {

// Guards the ledger and the state of every check. It shuts out every ShardLock, and first publishes what was done under
// those, so whoever holds it sees one exact picture.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  static bool HeldByThisThread() { return Mutex(MutexRank::kState).HeldByThisThread(); }

  // In a forked child, which must not do its parent's work again.
  void DropDeferred();

 private:
  friend void AfterUnlock(std::function<void()> action);

  void PublishShards();

  absl::InlinedVector<std::function<void()>, 2> deferred_;
};

// Runs `action` when this thread lets go of the Lock, or now if it does not hold it.
void AfterUnlock(std::function<void()> action);

// Something that is written under one ShardLock, and that the rest of clsan must learn of.
class Publishable : public RefCounted {
 public:
  virtual void Publish(Lock& lock) = 0;

 private:
  friend class Lock;
  friend class ShardLock;

  bool listed_ = false;
  Ref<Publishable> next_;
};

// For the calls that programs make by the million. Under it one may read all that the Lock guards, and write what
// belongs to the shard. So threads on their own queues and events share no cache line that is written.
//
// It has no AfterUnlock: a record that may hold anything of the driver's must be dropped outside it.
class ShardLock {
 public:
  // To read only.
  static size_t OfThisThread() { return ThreadNumber() % uint32_t{kShards}; }
  static size_t OfQueue(const void* handle) { return HashPointer(handle) % uint32_t{kShards}; }
  // The C library gives each thread a heap of 64 MB, so this keeps one thread's events together.
  static size_t OfEvent(const void* handle) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(handle) >> 26) % uint32_t{kShards};
  }

  explicit ShardLock(size_t shard) : shard_(shard) {
    Mutex(MutexRank::kShard, shard).lock();
    if (!(shared.shards_in_use.load() >> shard & 1) || Mutex(MutexRank::kState).Held()) [[unlikely]]
      TakeTurn();
  }
  ~ShardLock() { Mutex(MutexRank::kShard, shard_).unlock(); }
  ShardLock(const ShardLock&) = delete;
  ShardLock& operator=(const ShardLock&) = delete;

  // While it is the same, nothing that the Lock guards has changed.
  uint64_t Epoch() const { return shared.epoch; }  // NOLINT(readability-convert-member-functions-to-static)

  // The next Lock publishes it.
  void Changed(Publishable& item) const {
    if (!item.listed_) List(item);
  }

 private:
  friend class Lock;

  struct alignas(64) Shared {
    std::atomic<uint64_t> shards_in_use;  // A bit for each.
    uint64_t epoch;
  };
  static inline constinit Shared shared{};

  void TakeTurn() const;
  void List(Publishable& item) const;

  size_t shard_;
};

}  // namespace clsan
