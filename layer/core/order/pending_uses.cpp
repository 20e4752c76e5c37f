#include "core/order/pending_uses.h"

#include <algorithm>
#include <unordered_map>

namespace clsan {
namespace {

constexpr size_t kLeastCompacted = 8;
// Beyond this, one ticket stands for all that each queue has been given, which only puts checks off.
constexpr size_t kMostSeparateUses = 1 << 16;

}  // namespace

bool PendingUses::Add(Lock& lock, const Ticket& ticket) {
  if (!ticket.timeline) return false;
  // The next on one queue, as most are, changes no reference count.
  if (Ticket* only = tickets_.size() == 1 ? tickets_.data() : nullptr;
      only && only->timeline == ticket.timeline && only->ancestry == ticket.ancestry && only->number <= ticket.after) {
    only->number = ticket.number;
    only->after = ticket.after;
    return true;
  }
  while (!tickets_.empty() && Precedes(lock, tickets_.back(), ticket)) tickets_.pop_back();
  if (!tickets_.empty() && Precedes(lock, ticket, tickets_.back())) return false;
  if (tickets_.size() == tickets_.capacity() && tickets_.size() >= kLeastCompacted) Compact(lock);
  tickets_.push_back(ticket);
  return true;
}

void PendingUses::Compact(Lock& lock) {
  const bool too_many = tickets_.size() >= kMostSeparateUses;
  std::unordered_map<const Timeline*, Ticket> latest;
  decltype(tickets_) kept;
  for (auto ticket = tickets_.rbegin(); ticket != tickets_.rend(); ++ticket) {
    const auto [later, is_latest] =
        latest.try_emplace(ticket->timeline.get(), too_many ? ticket->timeline->Everything(lock) : *ticket);
    if (is_latest ? !IsWaited(lock, *ticket) : !Precedes(lock, *ticket, later->second))
      kept.push_back(is_latest ? later->second : *ticket);
  }
  std::reverse(kept.begin(), kept.end());
  kept.reserve(std::max(2 * kept.size(), kLeastCompacted));
  tickets_.swap(kept);
}

bool PendingUses::Idle(Lock& lock) {
  while (!tickets_.empty() && IsWaited(lock, tickets_.back())) tickets_.pop_back();
  return tickets_.empty();
}

void PendingUses::MarkAllWaited(Lock& lock) {
  for (const Ticket& ticket : tickets_) MarkWaited(lock, ticket);
  tickets_.clear();
}

bool PendingUses::AllPrecede(Lock& lock, const Position& position) const {
  return std::all_of(tickets_.rbegin(), tickets_.rend(), [&](const Ticket& t) { return Precedes(lock, t, position); });
}

}  // namespace clsan
