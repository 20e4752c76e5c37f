#include "checks/races/gates.h"

namespace clsan::races {
namespace {

constexpr size_t kMostPairs = 4096;
constexpr size_t kMostGates = 64;

// Its `gates` may have more, on an out-of-order queue.
bool WaitsFor(const Ticket& ticket, const Strand& gate) {
  return ticket.ancestry && ticket.ancestry->clock.At(gate) != 0;
}

// Empty if there are too many to look at.
std::optional<std::vector<Ref<Gate>>> OwnGates(Lock& lock, const Ticket& ticket, const Ticket& other) {
  std::vector<Ref<Gate>> gates;
  size_t seen = 0;
  ticket.Gates().ForEachUnwaited(lock, [&](Strand& gate) {
    if (WaitsFor(ticket, gate) && !WaitsFor(other, gate)) gates.emplace_back(static_cast<Gate*>(&gate));
    return ++seen <= kMostGates;
  });
  return seen <= kMostGates ? std::optional(gates) : std::nullopt;
}

// Another API opens it unseen, or the program has cancelled it.
bool IsOutOfSight(const Ref<Gate>& gate) { return gate->created == kNoStack; }
bool IsClosed(const Ref<Gate>& gate) { return !gate->IsOpen(); }

bool Any(const std::vector<Ref<Gate>>& gates, bool (*test)(const Ref<Gate>&)) {
  return std::any_of(gates.begin(), gates.end(), test);
}

}  // namespace

bool HeldPairs::Hold(Lock& lock, const Use& earlier, const Use& later) {
  auto first = OwnGates(lock, earlier.ticket, later.ticket);
  auto second = OwnGates(lock, later.ticket, earlier.ticket);
  if (first && second && first->empty() && second->empty()) return false;
  if (!first || !second || pairs_.size() >= kMostPairs) return NoteSkip(Skip::kRaceForgotten), true;
  if (Any(*first, IsOutOfSight) || Any(*second, IsOutOfSight)) return NoteSkip(Skip::kRaceOtherOrder), true;
  // The program may wait for only some of a run of repeats.
  for (const Use& one : earlier.SplitByShape()) {
    for (const Use& other : later.SplitByShape()) Add(lock, {{one, other}, {*first, *second}});
  }
  return true;
}

// Neither has been waited for, so neither notice runs at once.
void HeldPairs::Add(Lock& lock, const Held& held) {
  Pair& pair = pairs_[++last_number_];
  pair.held = held;
  for (const size_t i : {0, 1})
    pair.notices[i].Set(lock, held.uses[i].ticket, [this, number = last_number_](Lock& then) { Settle(then, number); });
}

void HeldPairs::Settle(Lock& lock, uint64_t number) {
  const auto found = pairs_.extract(number);
  if (!found) return;
  Held& pair = found.mapped().held;
  for (WaitNotice& notice : found.mapped().notices) notice.Cancel(lock);
  const auto gives_order = [](const Gates& gates) { return Any(gates, IsClosed) || Any(gates, IsOutOfSight); };
  if (std::none_of(pair.own_gates.begin(), pair.own_gates.end(), gives_order))
    unordered_(lock, std::move(pair.uses[0]), std::move(pair.uses[1]));
}

void HeldPairs::SettleAll(Lock& lock) {
  while (!pairs_.empty()) Settle(lock, pairs_.begin()->first);
}

}  // namespace clsan::races
