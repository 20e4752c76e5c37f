#include "core/order/timeline.h"

#include <gtest/gtest.h>

#include <bitset>
#include <deque>
#include <random>

#include "core/order/pending_uses.h"
#include "core/order/wait_notice.h"

namespace clsan::test {
namespace {

constexpr size_t kSteps = 160;
using Commands = std::bitset<kSteps>;  // A gate takes a place too.

// The model: every command carries the full set of those that must end before it starts.
struct ModelQueue {
  Ref<Timeline> timeline;
  Commands enqueued{};
  Commands before_any_new{};
};

// One that a thread has begun to enqueue, while others go on.
struct Begun {
  ModelQueue* queue;
  Fencing fencing;
  Position position;
  Commands before;
};

class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed), calm_(2 + seed % 40 * (seed % 3)) {
    for (uint32_t i = 0; i <= seed % 7; ++i) queues_.push_back({MakeRef<Timeline>(lock_, OneIn(2))});
  }

  ~RandomProgram() {
    for (WaitNotice& notice : notices_) notice.Cancel(lock_);
  }

  void Step() {
    if (OneIn(12)) {
      gates_.emplace_back(tickets_.size(), MakeRef<Gate>(lock_));
      is_gate_.set(tickets_.size());
      implied_.push_back(Commands().set(tickets_.size()));
      return tickets_.push_back({});
    }
    while (begun_.empty() || OneIn(8)) Begin();
    std::swap(begun_[random_() % begun_.size()], begun_.back());
    Commit(begun_.back());
    begun_.pop_back();
  }

  void MaybeWaitAndCompare() {
    if (OneIn(calm_)) {
      const size_t command = random_() % tickets_.size();
      MarkWaited(lock_, tickets_[command]);
      if (!is_gate_[command]) waited_ |= implied_[command];
    } else if (OneIn(4 * calm_)) {
      const ModelQueue& queue = AnyQueue();
      MarkWaited(lock_, queue.timeline->Everything(lock_));
      waited_ |= queue.enqueued;
    } else if (!gates_.empty() && OneIn(6)) {
      const auto& [index, gate] = gates_[random_() % gates_.size()];
      gate->Open(lock_);
      waited_.set(index);
    }
    WaitNotice::RunDue(lock_);
    ASSERT_EQ(noticed_, waited_ & ~is_gate_);
    for (size_t i = 0; i < tickets_.size(); ++i)
      ASSERT_EQ(IsWaited(lock_, tickets_[i]), waited_[i] || is_gate_[i]) << i;
    for (const auto& [index, gate] : gates_) ASSERT_EQ(gate->IsOpen(), waited_[index]) << index;
    ASSERT_EQ(uses_.Idle(lock_), (users_ & ~waited_).none());
  }

 private:
  void Begin() {
    ModelQueue& queue = AnyQueue();
    const Fencing fencing{.follows_all = OneIn(16), .blocks_later = begun_.empty() && OneIn(16)};
    Begun command{&queue, fencing, queue.timeline->Next(lock_, fencing),
                  queue.timeline->InOrder() || fencing.follows_all ? queue.enqueued : queue.before_any_new};
    while (!tickets_.empty() && !OneIn(2)) {
      const size_t dependency =
          tickets_.size() - 1 - random_() % (OneIn(3) ? tickets_.size() : std::min<size_t>(tickets_.size(), 4));
      DependOn(lock_, command.position, tickets_[dependency]);
      for (const auto& [index, gate] : gates_) {
        if (index == dependency) DependOn(lock_, command.position, *gate);
      }
      command.before |= implied_[dependency];
    }
    // It may be taken for gated when it is not, but never the reverse.
    EXPECT_TRUE(command.position.gated || (command.before & is_gate_ & ~waited_).none());
    EXPECT_TRUE(!command.position.gated || (is_gate_ & ~waited_).any());
    // Two barriers that overlap have no order, which the model of one queue cannot hold.
    if (!begun_.empty() && begun_.front().fencing.blocks_later) command.fencing.blocks_later = false;
    begun_.push_back(std::move(command));
  }

  void Commit(Begun& command) {
    const size_t index = tickets_.size();
    const Commands ended = command.before | waited_ | is_gate_;
    ASSERT_EQ(uses_.AllPrecede(lock_, command.position), (users_ & ~ended).none());
    const Ticket ticket = command.queue->timeline->Commit(lock_, command.position, command.fencing);
    for (size_t i = 0; i < index; ++i) {
      ASSERT_EQ(Precedes(lock_, tickets_[i], command.position), ended[i]) << i << " before " << index;
      ASSERT_EQ(Precedes(lock_, tickets_[i], ticket), ended[i]) << i << " before " << index;
    }
    tickets_.push_back(ticket);
    implied_.push_back(command.before.set(index));
    command.queue->enqueued |= command.before;
    if (command.fencing.blocks_later) command.queue->before_any_new |= command.before;
    notices_.emplace_back().Set(lock_, ticket, [this, index](Lock&) { noticed_.set(index); });
    if (OneIn(3)) {
      uses_.Add(lock_, ticket);
      users_.set(index);
    }
  }

  bool OneIn(uint32_t chances) { return random_() % chances == 0; }
  ModelQueue& AnyQueue() { return queues_[random_() % queues_.size()]; }

  Lock lock_;
  std::mt19937 random_;
  uint32_t calm_;  // Steps between waits.
  std::vector<ModelQueue> queues_;
  std::vector<Begun> begun_;
  std::vector<Ticket> tickets_;
  std::vector<std::pair<size_t, Ref<Gate>>> gates_;
  std::vector<Commands> implied_;  // By command: itself and all before it.
  Commands is_gate_;
  Commands waited_;
  std::deque<WaitNotice> notices_;
  Commands noticed_;
  PendingUses uses_;
  Commands users_;
};

TEST(Timeline, AgreesWithTheTransitiveClosure) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomProgram program(seed);
    for (size_t i = 0; i < kSteps; ++i) {
      ASSERT_NO_FATAL_FAILURE(program.Step());
      ASSERT_NO_FATAL_FAILURE(program.MaybeWaitAndCompare());
    }
  }
}

TEST(Timeline, FollowsAProofOfAnyLength) {
  Lock lock;
  const auto enqueue_after = [&](const Ticket& earlier) {
    const Ref<Timeline> queue = MakeRef<Timeline>(lock, true);
    Position position = queue->Next(lock);
    DependOn(lock, position, earlier);
    return queue->Commit(lock, position);
  };
  const Ticket first = enqueue_after({});
  const Ticket apart = enqueue_after({});
  Ticket last = first;
  for (int i = 0; i < 5000; ++i) last = enqueue_after(last);
  EXPECT_TRUE(Precedes(lock, first, last));
  EXPECT_FALSE(Precedes(lock, apart, last));
  EXPECT_FALSE(Precedes(lock, last, first));
}

TEST(Timeline, OverlappingCallsOnOneQueueAreUnordered) {
  Lock lock;
  const auto queue = MakeRef<Timeline>(lock, true);
  const Position first = queue->Next(lock);
  const Position second = queue->Next(lock);
  const Ticket earlier = queue->Commit(lock, first);
  EXPECT_FALSE(Precedes(lock, earlier, second));
  MarkWaited(lock, queue->Commit(lock, second));
  EXPECT_FALSE(IsWaited(lock, earlier));
}

class GatedTimeline : public testing::Test {
 protected:
  GatedTimeline() {
    Position position = queue_->Next(lock_);
    DependOn(lock_, position, *gate_);
    held_ = queue_->Commit(lock_, position);
  }

  Lock lock_;
  Ref<Timeline> queue_ = MakeRef<Timeline>(lock_, true);
  Ref<Gate> gate_ = MakeRef<Gate>(lock_);
  Ticket held_;
};

TEST_F(GatedTimeline, HoldsLaterCommandsUntilTheGateOpens) {
  EXPECT_TRUE(queue_->Next(lock_).gated);
  gate_->Open(lock_);
  EXPECT_FALSE(queue_->Next(lock_).gated);
}

TEST_F(GatedTimeline, HoldsAnotherQueueOnlyThroughADependency) {
  const auto other = MakeRef<Timeline>(lock_, true);
  Position position = other->Next(lock_);
  EXPECT_FALSE(position.gated);
  DependOn(lock_, position, held_);
  EXPECT_TRUE(position.gated);
}

TEST_F(GatedTimeline, AWaitForAFailedCommandProvesNothingOfAUserEvent) {
  gate_->ignores_waits = true;
  MarkWaited(lock_, held_);
  EXPECT_TRUE(queue_->Next(lock_).gated);
}

TEST_F(GatedTimeline, AWaitProvesTheGateOpen) {
  MarkWaited(lock_, held_);
  EXPECT_FALSE(queue_->Next(lock_).gated);
}

}  // namespace
}  // namespace clsan::test
