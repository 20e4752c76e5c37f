#include "ordering/timeline.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace clsan::test {
namespace {

constexpr size_t kCommands = 24;  // Few enough that Precedes never gives up on a proof.
using Commands = std::bitset<kCommands>;

// The model: every command carries the full set of those that must end before it starts.
struct ModelQueue {
  std::shared_ptr<Timeline> timeline;
  Commands enqueued{};
  Commands before_any_new{};
};

class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed) {
    for (int i = 0; i < 3; ++i) queues_.push_back({std::make_shared<Timeline>(OneIn(2))});
  }

  void EnqueueAndCompare() {
    ModelQueue& queue = AnyQueue();
    const Fencing fencing{.follows_all = OneIn(6), .blocks_later = OneIn(6)};
    Position position = queue.timeline->Next(lock_, fencing);
    Commands before = queue.timeline->InOrder() || fencing.follows_all ? queue.enqueued : queue.before_any_new;
    while (!tickets_.empty() && OneIn(3)) {
      const size_t dependency = random_() % tickets_.size();
      DependOn(lock_, position, tickets_[dependency]);
      before |= implied_[dependency];
    }
    for (size_t i = 0; i < tickets_.size(); ++i) {
      ASSERT_EQ(Precedes(lock_, tickets_[i], position), before[i] || waited_[i]) << i << " before " << tickets_.size();
    }
    ASSERT_EQ(uses_.AllPrecede(lock_, position), (users_ & ~before & ~waited_).none());

    const size_t index = tickets_.size();
    tickets_.push_back(queue.timeline->Commit(lock_, position, fencing));
    implied_.push_back(before.set(index));
    queue.enqueued |= before;
    if (fencing.blocks_later) queue.before_any_new |= before;
    if (OneIn(4)) {
      uses_.Add(lock_, tickets_.back());
      users_.set(index);
    }
  }

  void MaybeWaitAndCompare() {
    if (OneIn(5)) {
      const size_t command = random_() % tickets_.size();
      MarkWaited(lock_, tickets_[command]);
      waited_ |= implied_[command];
    } else if (OneIn(12)) {
      const ModelQueue& queue = AnyQueue();
      MarkWaited(lock_, queue.timeline->Everything(lock_));
      waited_ |= queue.enqueued;
    }
    for (size_t i = 0; i < tickets_.size(); ++i) ASSERT_EQ(IsWaited(lock_, tickets_[i]), waited_[i]) << i;
    ASSERT_EQ(uses_.Idle(lock_), (users_ & ~waited_).none());
  }

 private:
  bool OneIn(uint32_t chances) { return random_() % chances == 0; }
  ModelQueue& AnyQueue() { return queues_[random_() % queues_.size()]; }

  Lock lock_;
  std::mt19937 random_;
  std::vector<ModelQueue> queues_;
  std::vector<Ticket> tickets_;
  std::vector<Commands> implied_;  // By command: itself and all before it.
  Commands waited_;
  PendingUses uses_;
  Commands users_;
};

TEST(Timeline, AgreesWithTheTransitiveClosure) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomProgram program(seed);
    for (size_t i = 0; i < kCommands; ++i) {
      ASSERT_NO_FATAL_FAILURE(program.EnqueueAndCompare());
      ASSERT_NO_FATAL_FAILURE(program.MaybeWaitAndCompare());
    }
  }
}

TEST(Timeline, OverlappingCallsOnOneQueueAreUnordered) {
  Lock lock;
  const auto queue = std::make_shared<Timeline>(true);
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
    DependOn(lock_, position, gate_);
    held_ = queue_->Commit(lock_, position);
  }

  Lock lock_;
  std::shared_ptr<Timeline> queue_ = std::make_shared<Timeline>(true);
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  Ticket held_;
};

TEST_F(GatedTimeline, HoldsLaterCommandsUntilTheGateOpens) {
  EXPECT_TRUE(queue_->Next(lock_).gated);
  gate_->opened = true;
  EXPECT_FALSE(queue_->Next(lock_).gated);
}

TEST_F(GatedTimeline, HoldsAnotherQueueOnlyThroughADependency) {
  const auto other = std::make_shared<Timeline>(true);
  Position position = other->Next(lock_);
  EXPECT_FALSE(position.gated);
  DependOn(lock_, position, held_);
  EXPECT_TRUE(position.gated);
}

TEST_F(GatedTimeline, AWaitProvesTheGateOpen) {
  MarkWaited(lock_, held_);
  EXPECT_FALSE(queue_->Next(lock_).gated);
}

}  // namespace
}  // namespace clsan::test
