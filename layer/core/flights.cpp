#include "core/flights.h"

#include <unordered_map>

#include "support/immortal.h"

namespace clsan::flights {
namespace {

constexpr size_t kMostKept = 64;

struct State {
  std::vector<Flight> accepted;
  std::vector<Ref<const LaunchRecord>> entered;
  PendingUses left_out;
  PendingUses signallers;
};

State& Current(Lock& /*lock*/) { return Immortal<State>(); }

// In the place of the first.
void MergeLike(std::vector<Flight>& all) {
  std::unordered_map<uint64_t, size_t> places;
  std::vector<Flight> merged;
  merged.reserve(all.capacity());
  for (Flight& flight : all) {
    const uint64_t key = Mix(Mix(flight.launch->kernel->identity, flight.launch->site),
                             reinterpret_cast<uintptr_t>(flight.ticket.timeline.get()));
    const auto [place, is_new] = places.try_emplace(key, merged.size());
    if (is_new) {
      merged.push_back(std::move(flight));
      continue;
    }
    Flight& like = merged[place->second];
    flight.count += like.count;
    flight.ticket.number > like.ticket.number ? void(like = std::move(flight)) : void(like.count = flight.count);
  }
  all = std::move(merged);
}

void DropWaited(Lock& lock, std::vector<Flight>& all) {
  std::erase_if(all, [&](const Flight& flight) { return IsWaited(lock, flight.ticket); });
}

// The oldest is the likeliest to be running, unless the program seldom waits. So both ends stay.
void MakeRoom(Lock& lock, State& state) {
  std::vector<Flight>& all = state.accepted;
  DropWaited(lock, all);
  if (all.size() > kMostKept) MergeLike(all);
  if (all.size() <= kMostKept) return;
  const auto first = all.begin() + kMostKept / 2;
  const auto end = all.end() - kMostKept / 2;
  std::for_each(first, end, [&](const Flight& flight) { state.left_out.Add(lock, flight.ticket); });
  all.erase(first, end);
}

}  // namespace

void Add(Lock& lock, const Ref<const LaunchRecord>& launch, const Ticket& ticket, uint64_t count) {
  State& state = Current(lock);
  while (!state.accepted.empty() && IsWaited(lock, state.accepted.back().ticket)) state.accepted.pop_back();
  if (state.accepted.size() >= 4 * kMostKept) MakeRoom(lock, state);
  state.accepted.push_back({launch, ticket, count});
}

void Enter(Lock& lock, Ref<const LaunchRecord> launch) { Current(lock).entered.push_back(std::move(launch)); }

void Leave(Lock& lock, const LaunchRecord& launch) {
  std::erase_if(Current(lock).entered, [&](const Ref<const LaunchRecord>& one) { return one.get() == &launch; });
}

Listing Unwaited(Lock& lock, const Context* context) {
  State& state = Current(lock);
  DropWaited(lock, state.accepted);
  Listing listing{state.accepted, state.left_out.Idle(lock)};
  MergeLike(listing.flights);
  for (const Ref<const LaunchRecord>& launch : state.entered) listing.flights.push_back({launch, {}});
  if (context) std::erase_if(listing.flights, [&](const Flight& one) { return one.launch->context.get() != context; });
  return listing;
}

bool AreAllWaited(Lock& lock, const Context* context) {
  State& state = Current(lock);
  const auto is_there = [&](const Ref<const LaunchRecord>& launch) { return launch->context.get() == context; };
  return state.left_out.Idle(lock) && std::none_of(state.entered.begin(), state.entered.end(), is_there) &&
         std::none_of(state.accepted.rbegin(), state.accepted.rend(),
                      [&](const Flight& flight) { return is_there(flight.launch) && !IsWaited(lock, flight.ticket); });
}

void AddSignaller(Lock& lock, const Ticket& ticket) { Current(lock).signallers.Add(lock, ticket); }

std::span<const Ticket> Signallers(Lock& lock) {
  PendingUses& signallers = Current(lock).signallers;
  return signallers.Idle(lock) ? std::span<const Ticket>() : signallers.Tickets();
}

void Forget(Lock& lock) { new (&Current(lock)) State(); }

}  // namespace clsan::flights
