#include "core/order/wait_notice.h"

#include <vector>

#include "support/immortal.h"

namespace clsan {
namespace {

// They wait until a whole clock has been marked, since each may ask about other commands.
struct Due : std::vector<WaitNotice::Action> {};

}  // namespace

void Strand::GiveNotice(Lock& /*lock*/) {
  while (!notices_->empty() && notices_->begin()->first <= waited_)
    Immortal<Due>().push_back(notices_->begin()->second->Take());
}

void WaitNotice::Set(Lock& lock, const Ticket& ticket, Action action) {
  Cancel(lock);
  if (IsWaited(lock, ticket)) return action(lock);
  action_ = std::move(action);
  Place* place = places_.data();
  for (Strand* strand : {&ticket.timeline->Prefix(), ticket.OwnStrand()}) {
    if (!strand) continue;
    if (!strand->notices_) strand->notices_ = std::make_unique<std::multimap<uint64_t, WaitNotice*>>();
    *place++ = {strand, strand->notices_->emplace(ticket.number, this)};
  }
}

WaitNotice::Action WaitNotice::Take() {
  for (Place& place : places_) {
    if (const Ref<Strand> strand = std::move(place.strand)) strand->notices_->erase(place.entry);
  }
  return std::exchange(action_, nullptr);
}

void WaitNotice::Cancel(Lock& /*lock*/) { Take(); }

void WaitNotice::RunDue(Lock& lock) {
  while (!Immortal<Due>().empty()) {
    for (const Action& action : std::exchange(Immortal<Due>(), {})) action(lock);
  }
}

}  // namespace clsan
