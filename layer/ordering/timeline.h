#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "report/finding.h"
#include "runtime/lock.h"

// What the program has waited for, and which command must run before which. It follows only what the program did, so
// no answer depends on how fast the driver is.
namespace clsan {

class Timeline;

// One command of a queue.
struct Ticket {
  std::shared_ptr<Timeline> timeline{};
  uint64_t number = 0;
  // The command starts only when all of its queue's commands up to this number have ended. Even on an in-order queue
  // that can be less than number - 1: the order of two threads' overlapping calls is unknown.
  uint64_t after = 0;
};

// Something that holds commands up for as long as the program likes: a user event, a semaphore.
struct Gate {
  bool opened = false;
  // The first command behind it. Once that has been waited for the gate is open, even if clsan could not see it open.
  std::weak_ptr<Timeline> proof_timeline{};
  uint64_t proof_number = 0;
  // Set for a user event only.
  StackId created = kNoStack;
  StackId first_waiter = kNoStack;
};

// Where a command that is about to be enqueued will stand.
struct Position {
  Timeline* timeline = nullptr;
  uint64_t after = 0;
  std::vector<Ticket> dependencies{};
  std::vector<std::shared_ptr<Gate>> gates{};
  bool gated = false;
};

// How a command orders itself on an out-of-order queue.
struct Fencing {
  bool follows_all = false;
  bool blocks_later = false;
};

class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  explicit Timeline(bool in_order) : in_order_(in_order) {}

  bool InOrder() const { return in_order_; }
  void SetInOrder(Lock& lock, bool in_order);

  // Call this before the driver sees the command, and Commit once it has accepted it.
  Position Next(Lock& lock, Fencing fencing = {});
  Ticket Commit(Lock& lock, const Position& position, Fencing fencing = {});

  std::vector<std::shared_ptr<Gate>> ClosedGatesBefore(Lock& lock, uint64_t number);

  // Stands for everything enqueued so far.
  Ticket Everything(Lock& lock);

 private:
  friend bool IsWaited(Lock& lock, const Ticket& ticket);
  friend void MarkWaited(Lock& lock, const Ticket& ticket);
  friend bool Precedes(Lock& lock, const Ticket& ticket, const Position& position);

  bool Waited(uint64_t number) const { return number <= waited_through_ || waited_singly_.contains(number); }
  void Advance(const Ticket& ticket, std::vector<Ticket>& implied);
  void ForgetOpenGates();

  bool in_order_;
  uint64_t enqueued_ = 0;
  uint64_t waited_through_ = 0;
  std::set<uint64_t> waited_singly_;
  std::multimap<uint64_t, Ticket> dependencies_;     // Of commands not yet waited for, by their number.
  std::map<std::shared_ptr<Gate>, uint64_t> gates_;  // With the first command behind each.
  uint64_t barrier_ = 0;
  uint64_t barrier_after_ = 0;
};

void DependOn(Lock& lock, Position& position, const Ticket& ticket);
void DependOn(Lock& lock, Position& position, const std::shared_ptr<Gate>& gate);

// The program knows that the command has ended, and so has all that it depended on.
void MarkWaited(Lock& lock, const Ticket& ticket);
bool IsWaited(Lock& lock, const Ticket& ticket);

// Whether the command is certain to end before one at `position` starts. Says no when the proof would take too long.
bool Precedes(Lock& lock, const Ticket& ticket, const Position& position);

// The commands that use one piece of memory and have not been waited for.
class PendingUses {
 public:
  void Add(Lock& lock, const Ticket& ticket);
  bool Idle(Lock& lock);
  void MarkAllWaited(Lock& lock);
  bool AllPrecede(Lock& lock, const Position& position) const;
  const std::vector<Ticket>& Tickets() const { return tickets_; }

 private:
  std::vector<Ticket> tickets_;
};

}  // namespace clsan
