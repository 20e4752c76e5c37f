#pragma once

#include "core/launch_record.h"

// The launches that the program has not waited for. One of them may be running.
namespace clsan::flights {

struct Flight {
  Ref<const LaunchRecord> launch;
  Ticket ticket;  // Of the last, or empty while the driver has yet to answer.
  uint64_t count = 1;
};

void Add(Lock& lock, const Ref<const LaunchRecord>& launch, const Ticket& ticket, uint64_t count);

// Round the driver's call, inside which some drivers run the kernel.
void Enter(Lock& lock, Ref<const LaunchRecord> launch);
void Leave(Lock& lock, const LaunchRecord& launch);

struct Listing {
  // Oldest first. Those of one kernel and site are merged, and have the arguments of the last.
  std::vector<Flight> flights;
  bool is_whole = true;
};

// Of all contexts if `context` is null.
Listing Unwaited(Lock& lock, const Context* context);

bool AreAllWaited(Lock& lock, const Context* context);

// Launches that may signal to the host, or wait for it. The host may thus know that the commands before one have ended,
// or hold up those after it, with no call. The second gives the last of each chain, or nothing if all have been waited
// for.
void AddSignaller(Lock& lock, const Ticket& ticket);
std::span<const Ticket> Signallers(Lock& lock);

// In a forked child.
void Forget(Lock& lock);

}  // namespace clsan::flights
