#include "core/order/timeline.h"

namespace clsan {
namespace {

// One command that is never waited for keeps every later one out of the prefix. Past this many, only a wait for the
// whole queue moves it.
constexpr size_t kMostBeyondPrefix = 1 << 16;

// `like`, if that says the same.
Ref<const Ancestry> AncestryOf(Ref<Strand> strand, VectorClock clock, VectorClock gates,
                               const Ref<const Ancestry>& like) {
  if (!strand && clock.Empty() && gates.Empty()) return nullptr;
  if (like && like->strand == strand && like->clock == clock && like->gates == gates) return like;
  const Ref<Ancestry> made = MakeRef<Ancestry>();
  made->strand = std::move(strand);
  made->clock = std::move(clock);
  made->gates = std::move(gates);
  return made;
}

// The last number of its queue up to which all have ended when it has.
uint64_t PrefixWith(const Ticket& ticket) { return ticket.OwnStrand() ? ticket.after : ticket.number; }

bool LiesWithin(const Ticket& ticket, const Timeline* timeline, uint64_t after, const VectorClock& clock) {
  if (ticket.timeline.get() == timeline ? ticket.number <= after : ticket.number <= clock.At(ticket.timeline->Prefix()))
    return true;
  return ticket.OwnStrand() && ticket.number <= clock.At(*ticket.OwnStrand());
}

}  // namespace

Position Timeline::Next(Lock& lock, Fencing fencing) {
  Position position{.timeline = this, .after = in_order_ || fencing.follows_all ? enqueued_ : 0};
  if (everything_) {
    const auto unless_waited = [&](const VectorClock& clock) { return clock.AllWaited(lock) ? VectorClock() : clock; };
    everything_ =
        AncestryOf(nullptr, unless_waited(everything_->clock), unless_waited(everything_->gates), everything_);
  }
  if (everything_) {
    if (position.after != 0) position.clock = everything_->clock;
    // On an out-of-order queue this takes more commands for gated than are: a driver may run it in order.
    position.gates = everything_->gates;
    position.gated = !position.gates.Empty();
  }
  if (barrier_.number > position.after)
    DependOn(lock, position, {this, barrier_.number, barrier_.after, barrier_.ancestry});
  return position;
}

Ticket Timeline::Commit(Lock& lock, const Position& position, Fencing fencing) {
  const uint64_t number = ++enqueued_;
  Ref<Strand> strand;
  if (position.after + 1 != number) {
    strand =
        position.extends && position.extends->last == position.extends_from ? position.extends : MakeRef<Strand>(lock);
    strand->last = number;
    CatchUp(lock);
    if (beyond_prefix_.size() < kMostBeyondPrefix) beyond_prefix_.emplace_back(number, strand);
  }
  Ticket ticket{this, number, position.after, AncestryOf(strand, position.clock, position.gates, everything_)};
  if (!strand) {
    everything_ = ticket.ancestry;
  } else if (!position.new_to_queue.Empty()) {
    VectorClock clock = everything_ ? everything_->clock : VectorClock();
    VectorClock gates = everything_ ? everything_->gates : VectorClock();
    clock.Join(lock, position.new_to_queue);
    gates.Join(lock, position.gates);
    everything_ = AncestryOf(nullptr, clock, gates, everything_);
  }
  if (fencing.blocks_later) barrier_ = {nullptr, number, position.after, ticket.ancestry};
  return ticket;
}

void Timeline::CatchUp(Lock& lock) {
  for (; !beyond_prefix_.empty(); beyond_prefix_.pop_front()) {
    const auto& [number, strand] = beyond_prefix_.front();
    if (number == prefix_->Waited() + 1 && strand->Waited() >= number) prefix_->Advance(lock, number);
    if (number > prefix_->Waited()) break;
  }
}

void DependOn(Lock& lock, Position& position, const Ticket& ticket) {
  if (Precedes(lock, ticket, position)) return;
  Strand* strand = ticket.OwnStrand();
  VectorClock clock = ticket.ancestry ? ticket.ancestry->clock : VectorClock();
  if (strand) clock.Join(lock, {*strand, ticket.number});
  if (ticket.timeline.get() == position.timeline) {
    position.after = std::max(position.after, PrefixWith(ticket));
    // The oldest, so that a command does not take the strand of the upload that was enqueued for it.
    if (strand && strand->last == ticket.number && (!position.extends || ticket.number < position.extends_from)) {
      position.extends = strand;
      position.extends_from = ticket.number;
    }
  } else {
    position.after = std::max(position.after, clock.At(position.timeline->Prefix()));
    clock.Join(lock, {ticket.timeline->Prefix(), PrefixWith(ticket)});
    position.new_to_queue.Join(lock, clock);
    if (const VectorClock gates = ticket.Gates(); !gates.AllWaited(lock)) {
      position.gates.Join(lock, gates);
      position.gated = true;
    }
  }
  position.clock.Join(lock, clock);
}

void DependOn(Lock& lock, Position& position, Gate& gate) {
  if (gate.IsOpen()) return;
  const VectorClock closed(gate, 1);
  for (VectorClock* clock : {&position.clock, &position.new_to_queue, &position.gates}) clock->Join(lock, closed);
  position.gated = true;
}

void MarkWaited(Lock& lock, const Ticket& ticket) {
  if (!ticket.timeline) return;
  ticket.timeline->Prefix().Advance(lock, PrefixWith(ticket));
  if (Strand* strand = ticket.OwnStrand()) strand->Advance(lock, ticket.number);
  MarkStarted(lock, ticket);
}

void MarkStarted(Lock& lock, const Ticket& ticket) {
  if (!ticket.timeline) return;
  ticket.timeline->Prefix().Advance(lock, ticket.after);
  if (ticket.ancestry) ticket.ancestry->clock.MarkWaited(lock);
  ticket.timeline->CatchUp(lock);
}

bool IsWaited(Lock& lock, const Ticket& ticket) {
  if (!ticket.timeline) return true;
  if (const Strand* strand = ticket.OwnStrand(); strand && strand->Waited() >= ticket.number) return true;
  ticket.timeline->CatchUp(lock);
  return ticket.timeline->Prefix().Waited() >= ticket.number;
}

bool Precedes(Lock& lock, const Ticket& ticket, const Position& later) {
  return !ticket.timeline || LiesWithin(ticket, later.timeline, later.after, later.clock) || IsWaited(lock, ticket);
}

bool Precedes(Lock& lock, const Ticket& ticket, const Ticket& later) {
  const VectorClock none;
  return !ticket.timeline ||
         LiesWithin(ticket, later.timeline.get(), later.after, later.ancestry ? later.ancestry->clock : none) ||
         IsWaited(lock, ticket);
}

}  // namespace clsan
