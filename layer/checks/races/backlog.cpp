#include "checks/races/backlog.h"

namespace clsan::races {

bool Backlog::Admits(Lock& lock, const Ticket& ticket, bool is_blocking) {
  const bool is_idle = lone_queue_ ? lone_queue_->Prefix().Waited() >= latest_number_ : pending_.Idle(lock);
  if (is_idle) {
    uses_.clear();
    latest_number_ = 0;
    if (lone_queue_ != ticket.timeline) lone_queue_ = ticket.timeline;
  }
  if (lone_queue_ == ticket.timeline && lone_queue_->InOrder()) {
    if (!is_blocking) latest_number_ = std::max(latest_number_, ticket.number);
    return true;
  }
  if (lone_queue_ && !is_idle) pending_.Add(lock, {lone_queue_, latest_number_, latest_number_});
  lone_queue_.reset();
  if (!is_blocking) pending_.Add(lock, ticket);
  return false;
}

void Backlog::DropHostUses(Extent range) {
  std::erase_if(uses_, [&](const Use& use) { return !use.memory && !use.launch && use.extent.Overlaps(range); });
}

}  // namespace clsan::races
