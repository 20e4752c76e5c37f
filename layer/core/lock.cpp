#include "core/lock.h"

#include <bit>
#include <exception>
#include <mutex>

#include "recorder/unchecked.h"

namespace clsan {
namespace {

// Not a thread-local variable, each use of which costs a call in a shared library.
constinit Lock* held = nullptr;

// A union, so that it is never destroyed.
union alignas(64) Unpublished {
  constexpr Unpublished() : first() {}
  ~Unpublished() {}

  Ref<Publishable> first;
};

constinit std::array<Unpublished, kShards> unpublished{};

Unpublished& UnpublishedOf(size_t shard) { return unpublished[shard]; }

void OrGiveUp(const auto& action) {
  try {
    action();
  } catch (const std::exception&) {
    GiveUp();
  }
}

}  // namespace

Lock::Lock() {
  Mutex(MutexRank::kState).lock();
  held = this;
  PublishShards();
}

void Lock::PublishShards() {
  uint64_t changed = 0;
  for (uint64_t left = ShardLock::shared.shards_in_use.load(); left != 0; left &= left - 1) {
    const auto shard = static_cast<size_t>(std::countr_zero(left));
    // Whoever takes it after this sees the Lock, and backs off.
    if (SpinMutex& mutex = Mutex(MutexRank::kShard, shard); mutex.Held()) const std::lock_guard await(mutex);
    if (UnpublishedOf(shard).first) changed |= uint64_t{1} << shard;
  }
  ++ShardLock::shared.epoch;
  for (; changed != 0; changed &= changed - 1) {
    Ref<Publishable>& first = UnpublishedOf(static_cast<size_t>(std::countr_zero(changed))).first;
    // Oldest first, as findings list launches.
    Ref<Publishable> item;
    while (first) std::swap(first, item), std::swap(first, item->next_);
    for (; item; item = std::move(item->next_)) {
      item->listed_ = false;
      OrGiveUp([&] { item->Publish(*this); });
    }
  }
}

Lock::~Lock() {
  Mutex(MutexRank::kState).unlock();
  for (const auto& action : deferred_) OrGiveUp(action);
}

void Lock::DropDeferred() { new (&deferred_) decltype(deferred_)(); }

void AfterUnlock(std::function<void()> action) {
  Lock::HeldByThisThread() ? void(held->deferred_.push_back(std::move(action))) : action();
}

void ShardLock::TakeTurn() const {
  Mutex(MutexRank::kShard, shard_).unlock();
  const std::lock_guard no_lock(Mutex(MutexRank::kState));
  shared.shards_in_use |= uint64_t{1} << shard_;
  Mutex(MutexRank::kShard, shard_).lock();
}

void ShardLock::List(Publishable& item) const {
  item.listed_ = true;
  item.next_ = std::exchange(UnpublishedOf(shard_).first, &item);
}

}  // namespace clsan
