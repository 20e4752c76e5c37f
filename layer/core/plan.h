#pragma once

#include "core/command.h"

namespace clsan {

// A launch that has been decided on: one kernel with the same objects, from one thread and site, on one in-order queue.
// Its range and scalars may change, and it may wait for earlier commands of that queue. A repeat only stamps the plan,
// under the queue's shard; the next Lock passes the stamps on to the memory and to the checks.
struct Plan : Publishable {
  static uint64_t Key(const Kernel& kernel, const void* queue_handle, StackId site) {
    return Mix(Mix(kernel.objects_digest + site, reinterpret_cast<uintptr_t>(queue_handle)), ThreadNumber()) |
           1ULL << 63;
  }

  // After an accepted launch that took the whole way.
  static void Remember(Lock& lock, Command& command);

  Plan(Command& command, Kernel& kernel);

  // Before the driver sees the repeat. False if it must take the whole way. Otherwise the plan keeps itself alive
  // until End or Refuse.
  bool Begin(ShardLock& lock, uint64_t now_ms, cl_uint dimensions, const size_t* offset, const size_t* global,
             const size_t* local) {
    if (in_flight_ || now_ms >= expires_ms_ || (lock.Epoch() != epoch_ && !Revalidate(lock))) return false;
    const uint64_t range_digest = DigestOfRange(dimensions, offset, global, local);
    if (range_digest != range_digest_) {
      launch.range = Range(dimensions, offset, global, local);
      range_digest_ = range_digest;
      range_is_new_ = true;
    }
    if (routine_ != RoutineShapes::kAll || now_ms != shape_asked_ms_) {
      const uint64_t shape = ShapeOf(*kernel, range_digest);
      if ((shape != launch.shape || now_ms != shape_asked_ms_) && !AskAboutShape(shape, now_ms)) return false;
    }
    in_flight_ = true;
    starts_after_ = queue->timeline->Enqueued();
    lock.Changed(*this);
    return true;
  }

  // One of these, after the driver has answered. `ticket` may be null.
  void End(Ticket* ticket);
  void Refuse(cl_int error, WaitList wait_list);

  void Publish(Lock& lock) override;

  const Ref<Kernel> kernel;
  const Ref<Queue> queue;
  const char* const call;
  const StackId site;
  Launch launch;  // The latest to be tried. It may have been turned away, so Repeated must not go by its range.
  Accesses accesses;
  absl::InlinedVector<Memory*, 6> roots;

  // The repeats since the last Lock.
  uint64_t repeats = 0;
  Range widest;
  bool range_varies = false;
  Ticket last;
  const Ref<LaunchRecord>& Record() const { return record_; }

 private:
  bool IsStale() const;
  bool Revalidate(const ShardLock& lock);
  bool AskAboutShape(uint64_t shape, uint64_t now_ms);
  void Count();
  void CountLate(Ticket* ticket);
  void AddShape(uint64_t shape);

  absl::InlinedVector<Ref<Object>, 6> bound_;
  Ref<LaunchRecord> record_;
  // While it is counted in its roots' calls_in_progress. Until then its shard's list keeps it alive.
  Ref<Plan> self_;
  Ref<const LaunchRecord> entered_;
  SkipSet skips_;
  const size_t shard_ = ShardLock::OfQueue(queue->handle);
  uint64_t expires_ms_ = 0;
  uint64_t epoch_ = 0;
  uint64_t shape_asked_ms_ = 0;
  uint64_t range_digest_ = 0;
  uint64_t starts_after_ = 0;
  uint64_t counted_number_ = 0;
  uint64_t recorded_shape_ = 0;
  RoutineShapes routine_ = RoutineShapes::kNotThis;
  bool range_is_new_ = false;
  bool in_flight_ = false;
  bool record_is_published_ = false;
  bool keeps_shapes_ = false;
};

}  // namespace clsan
