#pragma once

#include <cstdint>
#include <list>

#include "core/order/vector_clock.h"
#include "report/finding.h"

// What the program has waited for, and which command must run before which. It follows only what the program did, so
// no answer depends on how fast the driver is. The answers are exact.
namespace clsan {

class Timeline;

// What a command's number does not tell. Most commands have none, or share it with the one before.
struct Ancestry : RefCounted {
  Ref<Strand> strand;  // Of a command that does not follow all earlier ones of its queue.
  VectorClock clock;   // All that ends before it starts, but for its queue's commands up to `after`.
  VectorClock gates;   // Those that may hold it up.
};

// One command of a queue.
struct Ticket {
  Ref<Timeline> timeline{};
  uint64_t number = 0;
  // The command starts only when all of its queue's commands up to this number have ended. Even on an in-order queue
  // that can be less than number - 1: the order of two threads' overlapping calls is unknown.
  uint64_t after = 0;
  Ref<const Ancestry> ancestry{};

  Strand* OwnStrand() const { return ancestry ? ancestry->strand.get() : nullptr; }
  VectorClock Gates() const { return ancestry ? ancestry->gates : VectorClock(); }
};

// Something that holds commands up for as long as the program likes: a user event, a semaphore. Unless it
// `ignores_waits`, it is open too once a command behind it has been waited for.
struct Gate : Strand {
  using Strand::Strand;

  bool IsOpen() const { return Waited() != 0; }
  void Open(Lock& lock) {
    ignores_waits = false;
    Advance(lock, 1);
  }

  // Set for a user event only.
  StackId created = kNoStack;
  StackId first_waiter = kNoStack;
  bool has_waiters = false;  // That the driver has accepted.
};

// Where a command that is about to be enqueued will stand.
struct Position {
  Timeline* timeline = nullptr;
  uint64_t after = 0;
  VectorClock clock{};
  VectorClock new_to_queue{};  // The part of that which comes from outside its queue.
  VectorClock gates{};
  bool gated = false;
  Ref<Strand> extends{};  // A strand whose last command, with this number, it waits for.
  uint64_t extends_from = 0;
};

// How a command orders itself on an out-of-order queue.
struct Fencing {
  bool follows_all = false;
  bool blocks_later = false;
};

// The commands of one queue.
class Timeline : public RefCounted {
 public:
  Timeline(Lock& lock, bool in_order) : in_order_(in_order), prefix_(MakeRef<Strand>(lock)) {}

  bool InOrder() const { return in_order_; }
  void SetInOrder(Lock& /*lock*/, bool in_order) { in_order_ = in_order; }

  // Call this before the driver sees the command, and Commit once it has accepted it.
  Position Next(Lock& lock, Fencing fencing = {});
  Ticket Commit(Lock& lock, const Position& position, Fencing fencing = {});

  // Stands for everything enqueued so far.
  Ticket Everything(Lock& /*lock*/) { return {this, enqueued_, enqueued_, everything_}; }

  // The same two steps under the queue's shard, for a command that waits for no other queue. It starts after
  // Enqueued(), and has PlainAncestry(), which changes only under the Lock. CommitPlain fails if another command has
  // come between.
  bool TakesPlainCommands() const { return in_order_ && (!everything_ || everything_->gates.Empty()); }
  const Ref<const Ancestry>& PlainAncestry() const { return everything_; }
  uint64_t Enqueued() const { return enqueued_; }
  bool CommitPlain(ShardLock& /*shard*/, uint64_t after) { return enqueued_ == after && ++enqueued_ != 0; }

  // Its numbers stand for all commands up to each.
  Strand& Prefix() const { return *prefix_; }

  // Moves the prefix past commands that have been waited for one by one.
  void CatchUp(Lock& lock);

  // How a finding names the queue, which may be gone by then.
  uint32_t queue_number = 0;
  StackId queue_created = kNoStack;

 private:
  bool in_order_;
  uint64_t enqueued_ = 0;
  Ref<Strand> prefix_;
  Ref<const Ancestry> everything_;
  Ticket barrier_;  // With no timeline, which would keep itself alive.
  std::list<std::pair<uint64_t, Ref<Strand>>> beyond_prefix_;
};

void DependOn(Lock& lock, Position& position, const Ticket& ticket);
void DependOn(Lock& lock, Position& position, Gate& gate);

// The program knows that the command has ended, and so has all that it depended on.
void MarkWaited(Lock& lock, const Ticket& ticket);
// The same for all but the command itself.
void MarkStarted(Lock& lock, const Ticket& ticket);
bool IsWaited(Lock& lock, const Ticket& ticket);

// Whether the command is certain to end before the other starts, or has been waited for.
bool Precedes(Lock& lock, const Ticket& ticket, const Position& later);
bool Precedes(Lock& lock, const Ticket& ticket, const Ticket& later);

}  // namespace clsan
