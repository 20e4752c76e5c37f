#include "ordering/timeline.h"

#include <algorithm>
#include <utility>

namespace clsan {
namespace {

// One command that is never waited for keeps every later one out of `waited_through_`.
constexpr size_t kMostWaitedSingly = 1 << 16;
constexpr size_t kLongestProof = 256;
constexpr size_t kMostSeparateUses = 16;

bool Covers(const Timeline* timeline, uint64_t number, uint64_t after, const Ticket& earlier) {
  if (timeline != earlier.timeline.get()) return false;
  return earlier.number <= after || (earlier.number == number && earlier.after <= after);
}

}  // namespace

void Timeline::SetInOrder(Lock& /*lock*/, bool in_order) { in_order_ = in_order; }

void Timeline::ForgetOpenGates() {
  std::erase_if(gates_, [](const auto& entry) {
    const Gate& gate = *entry.first;
    const std::shared_ptr<Timeline> proof = gate.proof_timeline.lock();
    return gate.opened || (proof && proof->Waited(gate.proof_number));
  });
}

Position Timeline::Next(Lock& lock, Fencing fencing) {
  if (!gates_.empty()) ForgetOpenGates();
  // On an out-of-order queue this takes more commands for gated than are, which only puts checks off.
  Position position{
      .timeline = this, .after = in_order_ || fencing.follows_all ? enqueued_ : 0, .gated = !gates_.empty()};
  if (barrier_ > position.after) DependOn(lock, position, Ticket{shared_from_this(), barrier_, barrier_after_});
  return position;
}

Ticket Timeline::Commit(Lock& /*lock*/, const Position& position, Fencing fencing) {
  const uint64_t number = ++enqueued_;
  for (const Ticket& dependency : position.dependencies)
    dependencies_.emplace_hint(dependencies_.end(), number, dependency);
  for (const std::shared_ptr<Gate>& gate : position.gates) {
    gates_.try_emplace(gate, number);
    if (gate->proof_number == 0) {
      gate->proof_timeline = weak_from_this();
      gate->proof_number = number;
    }
  }
  if (fencing.blocks_later) {
    barrier_ = number;
    barrier_after_ = position.after;
  }
  return {shared_from_this(), number, position.after};
}

std::vector<std::shared_ptr<Gate>> Timeline::ClosedGatesBefore(Lock& /*lock*/, uint64_t number) {
  ForgetOpenGates();
  std::vector<std::shared_ptr<Gate>> closed;
  for (const auto& [gate, first_behind] : gates_) {
    if (first_behind <= number) closed.push_back(gate);
  }
  return closed;
}

Ticket Timeline::Everything(Lock& /*lock*/) { return {shared_from_this(), enqueued_, enqueued_}; }

void Timeline::Advance(const Ticket& ticket, std::vector<Ticket>& implied) {
  waited_through_ = std::max(waited_through_, ticket.after);
  if (ticket.number == waited_through_ + 1) ++waited_through_;
  if (ticket.number > waited_through_) waited_singly_.insert(ticket.number);
  while (!waited_singly_.empty() &&
         (*waited_singly_.begin() <= waited_through_ + 1 || waited_singly_.size() > kMostWaitedSingly)) {
    if (*waited_singly_.begin() == waited_through_ + 1) ++waited_through_;
    waited_singly_.erase(waited_singly_.begin());
  }
  const auto take = [&](auto first, auto last) {
    for (auto entry = first; entry != last; ++entry) implied.push_back(std::move(entry->second));
    dependencies_.erase(first, last);
  };
  take(dependencies_.begin(), dependencies_.upper_bound(waited_through_));
  take(dependencies_.lower_bound(ticket.number), dependencies_.upper_bound(ticket.number));
}

void DependOn(Lock& lock, Position& position, const Ticket& ticket) {
  if (IsWaited(lock, ticket) || Covers(position.timeline, 0, position.after, ticket)) return;
  position.dependencies.push_back(ticket);
  if (ticket.timeline.get() == position.timeline) return;
  for (const auto& gate : ticket.timeline->ClosedGatesBefore(lock, ticket.number)) DependOn(lock, position, gate);
}

void DependOn(Lock& /*lock*/, Position& position, const std::shared_ptr<Gate>& gate) {
  if (gate->opened) return;
  position.gates.push_back(gate);
  position.gated = true;
}

bool IsWaited(Lock& /*lock*/, const Ticket& ticket) {
  return !ticket.timeline ||
         (ticket.after <= ticket.timeline->waited_through_ && ticket.timeline->Waited(ticket.number));
}

void MarkWaited(Lock& /*lock*/, const Ticket& ticket) {
  if (!ticket.timeline) return;
  std::vector<Ticket> implied;
  ticket.timeline->Advance(ticket, implied);
  while (!implied.empty()) {
    const Ticket next = std::move(implied.back());
    implied.pop_back();
    next.timeline->Advance(next, implied);
  }
}

bool Precedes(Lock& lock, const Ticket& ticket, const Position& position) {
  if (Covers(position.timeline, 0, position.after, ticket) || IsWaited(lock, ticket)) return true;
  // Breadth first, and a queue's newest dependencies first: the proof is usually a step or two back.
  std::vector<const Ticket*> earlier;
  const auto follow = [&](const Timeline& timeline, uint64_t number, uint64_t after) {
    const auto& edges = timeline.dependencies_;
    if (number > after) {
      for (auto [edge, end] = edges.equal_range(number); edge != end; ++edge) earlier.push_back(&edge->second);
    }
    auto edge = edges.upper_bound(after);
    for (int taken = 0; edge != edges.begin() && taken < 16; ++taken) earlier.push_back(&(--edge)->second);
  };
  for (const Ticket& dependency : position.dependencies) earlier.push_back(&dependency);
  follow(*position.timeline, 0, position.after);
  for (size_t i = 0; i < earlier.size(); ++i) {
    const Ticket& step = *earlier[i];
    if (Covers(step.timeline.get(), step.number, step.after, ticket)) return true;
    if (earlier.size() < kLongestProof) follow(*step.timeline, step.number, step.after);
  }
  return false;
}

void PendingUses::Add(Lock& lock, const Ticket& ticket) {
  if (tickets_.size() == 1 && Covers(ticket.timeline.get(), 0, ticket.after, tickets_[0])) {
    tickets_[0].number = ticket.number;  // The usual case, without touching a reference count.
    tickets_[0].after = ticket.after;
    return;
  }
  Ticket added = ticket;
  // When there are too many to tell apart, one ticket stands for all that its queue has been given.
  if (tickets_.size() >= kMostSeparateUses) added.after = added.number;
  std::erase_if(tickets_, [&](const Ticket& known) {
    return Covers(added.timeline.get(), 0, added.after, known) || IsWaited(lock, known);
  });
  tickets_.push_back(std::move(added));
}

bool PendingUses::Idle(Lock& lock) {
  std::erase_if(tickets_, [&](const Ticket& ticket) { return IsWaited(lock, ticket); });
  return tickets_.empty();
}

void PendingUses::MarkAllWaited(Lock& lock) {
  for (const Ticket& ticket : std::exchange(tickets_, {})) MarkWaited(lock, ticket);
}

bool PendingUses::AllPrecede(Lock& lock, const Position& position) const {
  return std::all_of(tickets_.begin(), tickets_.end(), [&](const Ticket& t) { return Precedes(lock, t, position); });
}

}  // namespace clsan
