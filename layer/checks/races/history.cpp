#include "checks/races/history.h"

#include <unordered_map>

namespace clsan::races {
namespace {

// A command may be compared with each of them, and up to as many again come before the next clearing.
constexpr size_t kMostUses = 256;
constexpr size_t kLeastCleared = 32;

// Where a new command stands. If another thread's call overlapped its own, it may stand anywhere among the commands
// that have come between, and is given the benefit of the doubt.
class Standing {
 public:
  Standing(Lock& lock, const Ticket& ticket)
      : ticket_(ticket), is_in_doubt_(ticket.timeline->InOrder() && ticket.after + 1 != ticket.number), lock_(lock) {}

  bool Follows(const Ticket& other) const { return Precedes(lock_, other, ticket_); }

  bool MayBeOrderedWith(const Ticket& other) const {
    if (other.timeline == ticket_.timeline && (other.timeline->InOrder() || other.number == ticket_.number))
      return true;
    return is_in_doubt_ && (Precedes(lock_, other, ticket_.timeline->Everything(lock_)) ||
                            Precedes(lock_, Ticket{ticket_.timeline, ticket_.after + 1, ticket_.after}, other));
  }

  // Leaves out the repeats that it follows.
  Use UnorderedPartOf(Use other) const {
    if (!other.launch) return other;
    const auto follows = [&](uint64_t number) { return Follows({other.ticket.timeline, number, number - 1}); };
    const auto& shapes = other.launch->shapes;
    const auto first = std::partition_point(shapes.begin(), shapes.end() - 1,
                                            [&](const LaunchShape& shape) { return follows(shape.last_number); });
    other.first_shape = static_cast<uint16_t>(first - shapes.begin());
    other.shape_count = static_cast<uint16_t>(shapes.end() - first);
    other.lacks_shapes = other.lacks_shapes && !follows(other.launch->last_lost_number);
    return other;
  }

 private:
  const Ticket& ticket_;
  const bool is_in_doubt_;
  Lock& lock_;
};

}  // namespace

History::Rivals History::FindRivals(Lock& lock, Use& use) {
  const Ticket& ticket = use.ticket;
  if (uses_.empty() && !forgotten_) return use.follows_all = true, Rivals();
  if (ticket.timeline.get() == sole_queue_ && ticket.timeline->InOrder()) {
    use.follows_all = !ticket.OwnStrand() && ticket.number >= latest_number_;
    return {};
  }
  use.Narrow(lock);
  if (!use.may_write && !may_have_writer_) return {};

  Rivals rivals;
  const Standing standing(lock, ticket);
  use.follows_all = true;
  for (auto other = uses_.rbegin(); other != uses_.rend(); ++other) {
    if (!use.follows_all && !use.MayConflict(*other)) continue;
    if (standing.Follows(other->ticket)) {
      if (other->follows_all) return rivals;
      continue;
    }
    use.follows_all =
        use.follows_all && other->ticket.timeline == ticket.timeline && other->ticket.number == ticket.number;
    if (standing.MayBeOrderedWith(other->ticket)) continue;
    other->Narrow(lock);
    if (use.MayConflict(*other)) rivals.uses.push_back(standing.UnorderedPartOf(*other));
  }
  if (!forgotten_) return rivals;
  const bool may_conflict = (use.may_write || forgotten_->may_write) &&
                            (forgotten_->memory != use.memory.get() || forgotten_->extent.Overlaps(use.extent));
  const auto is_unordered = [&](const Ticket& other) { return !standing.Follows(other); };
  const std::span<const Ticket> tickets = forgotten_->uses.Tickets();
  if ((may_conflict || use.follows_all) && std::any_of(tickets.rbegin(), tickets.rend(), is_unordered)) {
    use.follows_all = false;
    rivals.some_are_forgotten = may_conflict;
  }
  return rivals;
}

void History::Add(Lock& lock, Use&& use) {
  const bool all_are_waited = sole_queue_
                                  ? sole_queue_->Prefix().Waited() >= latest_number_
                                  : !uses_.empty() && uses_.back().follows_all && IsWaited(lock, uses_.back().ticket);
  if (all_are_waited) {
    // Not clear(), which gives the memory back.
    uses_.erase(uses_.begin(), uses_.end());
    forgotten_.reset();
  } else if (uses_.size() >= std::max<size_t>(2 * size_after_clearing_, kLeastCleared)) {
    MakeRoom(lock);
  }
  if (uses_.empty() && !forgotten_) {
    if (sole_queue_ != use.ticket.timeline) sole_queue_ = use.ticket.timeline;
    latest_number_ = size_after_clearing_ = 0;
    may_have_writer_ = false;
    use.follows_all = true;
  }
  if (sole_queue_ != use.ticket.timeline) sole_queue_.reset();
  latest_number_ = std::max(latest_number_, use.ticket.number);
  may_have_writer_ = may_have_writer_ || use.may_write;
  uses_.push_back(std::move(use));
}

void History::Drop(Extent range) {
  if (uses_.empty()) return;
  uses_.erase(std::remove_if(uses_.begin(), uses_.end(), [&](const Use& use) { return use.extent.Overlaps(range); }),
              uses_.end());
}

void History::MakeRoom(Lock& lock) {
  if (forgotten_ && forgotten_->uses.Idle(lock)) forgotten_.reset();
  // A command that has no order with an earlier use has none with the same use after it, unless a user event holds
  // that up.
  std::unordered_map<uint64_t, Ticket> latest;
  const auto kept = std::remove_if(uses_.rbegin(), uses_.rend(), [&](const Use& use) {
    if (IsWaited(lock, use.ticket)) return true;
    const auto [later, is_latest] =
        latest.try_emplace(Mix(use.Digest(), reinterpret_cast<uintptr_t>(use.ticket.timeline.get())), use.ticket);
    return !is_latest && Precedes(lock, use.ticket, later->second) && later->second.Gates().AllWaited(lock);
  });
  const auto first = std::max(kept.base(), uses_.end() - static_cast<ptrdiff_t>(std::min(uses_.size(), kMostUses)));
  std::for_each(kept.base(), first, [&](const Use& use) { Forget(lock, use); });
  uses_.erase(uses_.begin(), first);
  size_after_clearing_ = static_cast<uint32_t>(uses_.size());
  may_have_writer_ = (forgotten_ && forgotten_->may_write) ||
                     std::any_of(uses_.begin(), uses_.end(), [](const Use& use) { return use.may_write; });
}

void History::Forget(Lock& lock, const Use& use) {
  if (!forgotten_) forgotten_ = std::make_unique<Forgotten>(Forgotten{.memory = use.memory.get()});
  forgotten_->uses.Add(lock, use.ticket);
  forgotten_->extent.Cover(use.extent);
  if (forgotten_->memory != use.memory.get()) forgotten_->memory = nullptr;
  forgotten_->may_write = forgotten_->may_write || use.may_write;
}

}  // namespace clsan::races
